package dev.flinkpravega.client.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.group.GroupLeader;
import dev.flinkpravega.client.group.GroupMember;
import dev.flinkpravega.client.group.ReaderGroupAdmin;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.write.EventWriter;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Threads are found by their group, so one is seen whatever the client has named it. */
class ConnectionThreadsTest {
  private static final String SHARED_BY_THE_JDK = "ForkJoinPool.*|CompletableFutureDelay.*";

  private final ThreadGroup threads = new ThreadGroup("connection");

  @Test
  void everyThreadEndsWithItsConnection() throws Exception {
    try (PlainClient pravega = new PlainClient(LocalPravega.shared())) {
      pravega.createStream("in", 1);
      FutureTask<List<String>> work = new FutureTask<>(() -> useAndClose(pravega));
      new Thread(threads, work).start();

      assertThat(work.get()).anyMatch(name -> name.startsWith("pravega-client"));
      await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> assertThat(alive()).isEmpty());
    }
  }

  /** Returns the threads that ran before the close. */
  private List<String> useAndClose(PlainClient pravega) throws InterruptedException {
    StreamName stream = StreamName.of(pravega.scope(), "in");
    StreamName group = StreamName.of(pravega.scope(), "group");
    Map<SegmentId, Long> held = Map.of(new SegmentId(stream, 0), 0L);
    try (PravegaConnection connection =
            PravegaConnection.open(ConnectionSettings.of(pravega.controllerUri().toString()));
        EventWriter writer = new EventWriter(connection);
        Bookmarks bookmarks = new Bookmarks(connection);
        GroupLeader leader = GroupLeader.create(connection, group, Set.of(stream), List.of(held));
        GroupMember member = new GroupMember(connection, group, 0)) {
      writer.write(stream, "key", new byte[1]);
      writer.flush();
      bookmarks.save("end", new Streams(connection).tail(stream), 0);
      leader.beginCheckpoint(1, List.of(held));
      member.acknowledge(1, RowOffset.unpack(held, Map.of()));
      assertThat(new ReaderGroupAdmin(connection).describe(group.scope(), group.name()))
          .isPresent();
      return alive();
    }
  }

  private List<String> alive() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> threads.parentOf(thread.getThreadGroup()))
        .map(Thread::getName)
        .filter(name -> !name.matches(SHARED_BY_THE_JDK))
        .collect(Collectors.toList());
  }
}
