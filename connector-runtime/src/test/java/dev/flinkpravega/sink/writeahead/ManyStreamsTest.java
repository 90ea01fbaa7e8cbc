package dev.flinkpravega.sink.writeahead;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sink.Rows;
import java.io.IOException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A log whose rows name their streams, against a real server. */
class ManyStreamsTest {
  private final PlainClient client = new PlainClient(LocalPravega.shared());
  private final ConnectionSettings server =
      ConnectionSettings.of(client.controllerUri().toString());

  @AfterEach
  void close() {
    client.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 1 << 20})
  void aRestoreWritesEachShareOnceWhateverBecameOfItsTransaction(int buffer) throws Exception {
    List<String> names = List.of("committed", "open", "lost", "lost-too");
    names.forEach(name -> client.createStream(name, 2));
    SinkTask.Checkpoint checkpoint;
    try (SinkTask task = start(buffer, SinkTask.Checkpoint.NONE)) {
      for (int i = 0; i < names.size(); i++) {
        task.write(stream(names.get(i)), 100 * i, 100 * i + 50);
      }
      checkpoint = task.checkpoint();
      task.write(stream("open"), 900, 950);
    }
    assertThat(checkpoint.logs.get(0).body.isSpilled()).isEqualTo(buffer == 100);
    for (PendingLog share : checkpoint.logs.get(0).shares) {
      String name = share.attempt.stream.name();
      if (name.startsWith("lost")) {
        client.controller().abortTransaction(client.stream(name), share.transaction).get();
      } else if (name.equals("committed")) {
        client
            .controller()
            .commitTransaction(client.stream(name), "", null, share.transaction)
            .get();
      }
    }

    for (int replays : List.of(2, 0)) {
      try (SinkTask task = start(buffer, checkpoint)) {
        assertThat(task.metric("replays")).isEqualTo(replays);
      }
      for (int i = 0; i < names.size(); i++) {
        assertThat(client.readAll(names.get(i)))
            .containsExactlyInAnyOrderElementsOf(rows(100 * i, 100 * i + 50));
      }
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
    WriterAttempt attempt = new WriterAttempt(StreamName.of("s", "home"), "key", 7, 2);
    PendingLog share =
        PendingLog.share(
            new WriterAttempt(StreamName.of("s", "a"), "key", 8, 1), 3, 4, new UUID(5, 6));
    PendingLog log =
        new PendingLog(attempt, 9, LogBody.EMPTY, null, 10, false).sharedOut(List.of(share));
    String stored =
        "AAAAj+9HHH4DAAAABnMvaG9tZQAAAANrZXkAAAAAAAAABwAAAAIAAAAAAAAACQAAAAAAAAAKAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAQAAAANzL2EAAAADa2V5AAAAAAAAAAgAAAABAAAAAAAAAAMAAAAAAAAABAEAAAAAAAAABQAAAAAAAAAGCpkAIg==";

    assertThat(Base64.getEncoder().encodeToString(new PendingLogSerializer().serialize(log)))
        .isEqualTo(stored);
    assertThat(new PendingLogSerializer().deserialize(3, Base64.getDecoder().decode(stored)))
        .usingRecursiveComparison()
        .isEqualTo(log);
  }

  private SinkTask start(int buffer, SinkTask.Checkpoint restored) throws Exception {
    return new SinkTask(
        server,
        stream("home"),
        any -> {},
        new WriterIdentity("job", 0, 1, restored.id),
        new WriteAheadSettings(buffer, null, Duration.ofSeconds(30), false, true),
        restored);
  }

  private StreamName stream(String name) {
    return StreamName.of(client.scope(), name);
  }

  private static List<String> rows(int from, int to) {
    return IntStream.range(from, to).mapToObj(Rows::row).collect(Collectors.toList());
  }
}
