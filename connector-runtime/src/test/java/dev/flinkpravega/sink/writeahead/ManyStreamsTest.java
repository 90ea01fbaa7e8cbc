package dev.flinkpravega.sink.writeahead;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.write.StreamEpoch;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sink.Rows;
import dev.flinkpravega.sink.writeahead.commit.CheckpointCommit;
import dev.flinkpravega.sink.writeahead.commit.LogCommitter;
import dev.flinkpravega.sink.writeahead.log.LogBody;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.PendingLogSerializer;
import dev.flinkpravega.sink.writeahead.log.StreamRows;
import dev.flinkpravega.sink.writeahead.log.WriteAheadSettings;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import dev.flinkpravega.sink.writeahead.log.WriterIdentity;
import java.io.IOException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A log whose rows name their streams, against a real server. */
@Tag("extended")
class ManyStreamsTest {
  private final PlainClient client = new PlainClient(LocalPravega.shared());
  // A commit waits a tenth of this for a stream to be made again.
  private final ConnectionSettings server =
      ConnectionSettings.of(client.controllerUri().toString()).withTimeout(Duration.ofSeconds(10));

  @AfterEach
  void close() {
    client.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 1 << 20})
  void aCommitThatWasCutOffIsFinishedThroughAnyScaling(int buffer) throws Exception {
    List<String> names = List.of("plain", "scaled-before", "scaled-after", "missing");
    names.forEach(name -> client.createStream(name, 2));
    SinkTask.Checkpoint checkpoint;
    try (SinkTask task = start(buffer, SinkTask.Checkpoint.NONE)) {
      for (int i = 0; i < names.size(); i++) {
        task.write(stream(names.get(i)), 100 * i, 100 * i + 50);
      }
      checkpoint = task.checkpoint();
      task.write(stream("plain"), 900, 950);
      client.scale("scaled-before", 3);
      client.delete("missing");
      assertThatThrownBy(task::complete).hasMessageContaining("/missing]: sealed or deleted");
    }
    assertThat(checkpoint.logs.get(0).body.isSpilled()).isEqualTo(buffer == 100);
    client.scale("scaled-before", 1);
    client.scale("scaled-after", 3);
    client.seal("scaled-before");
    client.createStream("missing", 1);

    for (int commits : List.of(1, 0)) {
      try (SinkTask task = start(buffer, checkpoint)) {
        assertThat(task.metric("commits")).isEqualTo(commits);
      }
      for (int i = 0; i < names.size(); i++) {
        assertThat(client.readAll(names.get(i)))
            .containsExactlyInAnyOrderElementsOf(rows(100 * i, 100 * i + 50));
      }
    }
  }

  @Test
  void aStreamThatIsMadeAgainGetsItsRowsOnceThoughItReachesTheOldEpoch() throws Exception {
    List.of("remade", "missing").forEach(name -> client.createStream(name, 2));
    client.scale("remade", 3);
    SinkTask.Checkpoint checkpoint;
    try (SinkTask task = start(1 << 20, SinkTask.Checkpoint.NONE)) {
      task.write(stream("remade"), 900, 950).checkpoint();
      task.complete();
      checkpoint = task.write(stream("remade"), 0, 100).write(stream("missing"), 0, 1).checkpoint();
      client.delete("remade");
      client.createStream("remade", 1);
      client.delete("missing");
      assertThatThrownBy(task::complete)
          .hasMessageContaining("to [" + stream("missing") + "]: sealed or deleted");
    }
    Rows.assertExactlyOnce(client.readAll("remade"), 100);
    client.scale("remade", 2);
    client.createStream("missing", 1);

    start(1 << 20, checkpoint).close();

    Rows.assertExactlyOnce(client.readAll("remade"), 100);
    assertThat(client.readAll("missing")).isEqualTo(rows(0, 1));
  }

  @Test
  void aLogWithoutIncarnationsGoesToAStreamThatLacksItsEpoch() throws Exception {
    client.createStream("a", 1);
    SinkTask.Checkpoint checkpoint;
    try (SinkTask task = start(1 << 20, SinkTask.Checkpoint.NONE)) {
      checkpoint = task.write(stream("a"), 0, 10).checkpoint();
    }
    StreamRows rows =
        new StreamRows(stream("a"), new StreamEpoch(StreamEpoch.ANY_INCARNATION, 2), 10);
    List<PendingLog> logs = List.of(checkpoint.logs.get(0).withStreams(List.of(rows)));

    start(1 << 20, new SinkTask.Checkpoint(checkpoint.id, logs, checkpoint.states)).close();

    assertThat(client.readAll("a")).isEqualTo(rows(0, 10));
  }

  @Test
  void aCutOffCommitOfSeveralRoundsRepeatsNone() throws Exception {
    int count = 300_000;
    client.createStream("a", 2);
    client.createStream("missing", 1);
    SinkTask.Checkpoint checkpoint;
    try (SinkTask task = start(16 << 20, SinkTask.Checkpoint.NONE)) {
      checkpoint = task.write(stream("a"), 0, count).write(stream("missing"), 0, 1).checkpoint();
      client.delete("missing");
      assertThatThrownBy(task::complete).hasMessageContaining("/missing]: sealed or deleted");
    }
    assertThat(checkpoint.logs.get(0).body.bytes).isBetween(5L << 20, 8L << 20);
    client.createStream("missing", 1);

    start(16 << 20, checkpoint).close();

    Rows.assertExactlyOnce(client.readAll("a"), count);
    assertThat(client.readAll("missing")).isEqualTo(rows(0, 1));
  }

  @Test
  void committersThatRaceEachOtherAndScalingWriteEachRowOnceAndInOrder() throws Exception {
    client.createStream("a", 2);
    SinkTask.Checkpoint checkpoint = SinkTask.Checkpoint.NONE;
    try (SinkTask task = start(1 << 20, checkpoint)) {
      for (int log = 0; log < 100; log++) {
        checkpoint = task.write(stream("a"), 100 * log, 100 * log + 100).checkpoint();
      }
    }
    List<PendingLog> logs = checkpoint.logs;
    Callable<Boolean> commit =
        () -> {
          LogCommitter committer =
              new LogCommitter(
                  new CheckpointCommit(false),
                  server,
                  null,
                  settings(1 << 20).lease,
                  SinkTask.JOB,
                  new SinkTask.Metrics());
          try {
            committer.commit(SinkTask.requests(logs));
          } finally {
            committer.close();
          }
          return true;
        };
    ExecutorService threads = Executors.newCachedThreadPool();
    List<Future<Boolean>> committers =
        List.of(threads.submit(commit), threads.submit(commit), threads.submit(commit));
    threads.shutdown();
    // Each log walks through all epochs since it was written, so endless scaling could outrun them.
    for (int scale = 0; scale < 30 && !threads.isTerminated(); scale++) {
      client.scale("a", 3 - scale % 2);
    }
    for (Future<Boolean> committer : committers) {
      committer.get();
    }

    assertThat(client.readAll("a").stream().collect(Collectors.groupingBy(Rows::keyOf)))
        .isEqualTo(rows(0, 10_000).stream().collect(Collectors.groupingBy(Rows::keyOf)));
  }

  @Test
  void aSegmentThatIsGoneIsPassedOnlyIfNothingWasTried() throws Exception {
    client.createStream("a", 1);
    client.createStream("b", 1);
    try (SinkTask task = start(1 << 20, SinkTask.Checkpoint.NONE)) {
      SinkTask.Checkpoint checkpoint =
          task.write(stream("a"), 0, 5).write(stream("b"), 5, 10).checkpoint();
      client.scale("a", 2);
      client.truncate("a", client.tailCut("a"));
      client.seal("b");
      assertThatThrownBy(task::complete).hasMessageContaining("/b]: sealed or deleted");
      assertThat(client.readAll("a")).hasSize(5);

      assertThatThrownBy(() -> start(1 << 20, checkpoint))
          .hasMessageContaining("Cannot tell what segment");
      CommitLedger.settle(server, stream("home"), checkpoint.logs.get(0).name(), true);
      start(1 << 20, checkpoint).close();
      assertThat(client.readAll("a")).hasSize(5);
    }
  }

  @Test
  void olderStateIsRefusedThoughItNeverKnewTheStream() throws Exception {
    client.createStream("early", 1);
    client.createStream("late", 1);
    SinkTask.Checkpoint older;
    try (SinkTask task = start(1 << 20, SinkTask.Checkpoint.NONE)) {
      older = task.write(stream("early"), 0, 5).checkpoint();
      task.complete();
      task.write(stream("late"), 5, 10).checkpoint();
      task.complete();
    }
    assertThatThrownBy(() -> start(1 << 20, older))
        .hasMessageContaining("older than the last commit");
  }

  /** These bytes are in users' savepoints. */
  @Test
  void logOfVersion3() throws IOException {
    String stored =
        "AAAAZ56ixLMDAAAABnMvaG9tZQAAAANrZXkAAAAAAAAABwAAAAIAAAAAAAAACQAAAAAAAAAKAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAQAAAANzL2EAAAADAAAAAAAAAARCZ1aq";

    assertThat(new PendingLogSerializer().deserialize(3, Base64.getDecoder().decode(stored)))
        .usingRecursiveComparison()
        .isEqualTo(logWith(new StreamEpoch(StreamEpoch.ANY_INCARNATION, 3)));
  }

  @Test
  void logOfVersion4() throws IOException {
    PendingLog log = logWith(new StreamEpoch(5, 3));
    String stored =
        "AAAAb7KjwLIEAAAABnMvaG9tZQAAAANrZXkAAAAAAAAABwAAAAIAAAAAAAAACQAAAAAAAAAKAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAQAAAANzL2EAAAAAAAAABQAAAAMAAAAAAAAABCYXo+k=";

    assertThat(Base64.getEncoder().encodeToString(new PendingLogSerializer().serialize(log)))
        .isEqualTo(stored);
    assertThat(new PendingLogSerializer().deserialize(4, Base64.getDecoder().decode(stored)))
        .usingRecursiveComparison()
        .isEqualTo(log);
  }

  private static PendingLog logWith(StreamEpoch epoch) {
    WriterAttempt attempt = new WriterAttempt(StreamName.of("s", "home"), "key", 7, 2);
    return new PendingLog(attempt, 9, LogBody.EMPTY, null, 10, false)
        .withStreams(List.of(new StreamRows(StreamName.of("s", "a"), epoch, 4)));
  }

  private SinkTask start(int buffer, SinkTask.Checkpoint restored) throws Exception {
    return new SinkTask(
        server,
        stream("home"),
        any -> {},
        new WriterIdentity("job", 0, 1, restored.id),
        settings(buffer),
        restored);
  }

  private static WriteAheadSettings settings(int buffer) {
    return new WriteAheadSettings(buffer, null, Duration.ofSeconds(30), false, true);
  }

  private StreamName stream(String name) {
    return StreamName.of(client.scope(), name);
  }

  private static List<String> rows(int from, int to) {
    return IntStream.range(from, to).mapToObj(Rows::row).collect(Collectors.toList());
  }
}
