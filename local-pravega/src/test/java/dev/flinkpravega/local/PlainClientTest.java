package dev.flinkpravega.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pravega.client.admin.ReaderGroupManager;
import io.pravega.client.admin.StreamManager;
import io.pravega.client.stream.ReaderGroupConfig;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class PlainClientTest {
  private final PlainClient client = new PlainClient(LocalPravega.shared());

  @AfterEach
  void close() {
    client.close();
  }

  @Test
  void readsEachKeyInOrderAcrossScaling() {
    client.createStream("s", 3);
    int written = 0;
    for (int segments : new int[] {4, 2, 1}) {
      int first = written;
      client.write("s", 10_000, i -> "k" + i % 20, i -> i % 20 + "," + (first + i));
      written += 10_000;
      client.scale("s", segments);
      assertThat(client.segments("s")).hasSize(segments);
    }
    client.seal("s");

    Map<String, Integer> last = new HashMap<>();
    assertThat(client.readAll("s")).hasSize(written);
    for (String event : client.readAll("s")) {
      String[] fields = event.split(",");
      int number = Integer.parseInt(fields[1]);
      assertThat(number).isGreaterThan(last.getOrDefault(fields[0], -1));
      last.put(fields[0], number);
    }
  }

  @Test
  void readsEmptyAndLargeEvents() {
    client.createStream("s", 1);
    client.writeBytes("s", new byte[0], new byte[9 << 20], new byte[0]);

    assertThat(client.readAllBytes("s")).extracting(e -> e.length).containsExactly(0, 9 << 20, 0);
  }

  @Test
  void truncationMovesTheHead() {
    client.createStream("s", 2);
    client.write("s", "old");
    client.noteTime("s", 1);
    String cut = client.tailCut("s");
    client.write("s", "new");
    client.truncate("s", cut);

    assertThat(client.headCut("s")).isEqualTo(cut);
    assertThat(client.readAll("s")).containsExactly("new");
  }

  @Test
  void listsStreamsApartFromReaderGroups() {
    client.createStream("kept", 1);
    client.createStream("deleted", 1);
    client.delete("deleted");
    try (ReaderGroupManager groups =
        ReaderGroupManager.withScope(client.scope(), client.controllerUri())) {
      groups.createReaderGroup(
          "group", ReaderGroupConfig.builder().stream(client.stream("kept")).build());
    }

    assertThat(client.streams()).containsExactly("kept");
    assertThat(client.readerGroups()).containsExactly("group");
  }

  @Test
  void controllerCanBeDiscovered() {
    URI uri = URI.create("pravega://" + client.controllerUri().getAuthority());
    try (StreamManager streams = StreamManager.create(uri)) {
      assertThat(streams.checkScopeExists(client.scope())).isTrue();
    }
  }
}
