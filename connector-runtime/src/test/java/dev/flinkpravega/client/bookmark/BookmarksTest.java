package dev.flinkpravega.client.bookmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BookmarksTest {
  private final PlainClient pravega = new PlainClient(LocalPravega.shared());
  private final PravegaConnection connection =
      PravegaConnection.open(ConnectionSettings.of(pravega.controllerUri().toString()));
  private final Bookmarks bookmarks = new Bookmarks(connection);
  private final StreamName stream = StreamName.of(pravega.scope(), "s");
  private final CutGeometry geometry = new CutGeometry(connection);

  @AfterEach
  void close() {
    bookmarks.close();
    connection.close();
    pravega.close();
  }

  @Test
  void lookingCreatesNothingAndAMissingBookmarkListsTheOthers() {
    pravega.createStream("s", 1);
    assertThat(bookmarks.find(stream, "a")).isEmpty();
    assertThat(new StreamAdmin(connection).keyValueTables(pravega.scope())).isEmpty();

    bookmarks.save("b", tail(), 0);

    assertThatThrownBy(() -> bookmarks.require(stream, "a"))
        .isInstanceOf(UnrecoverableException.class)
        .hasMessageContaining("It has: b.");
  }

  @Test
  void lastWriterWinsAlsoAfterADrop() {
    pravega.createStream("s", 1);
    Cut start = tail();
    pravega.write("s", "a");
    try (Bookmarks other = new Bookmarks(connection)) {
      bookmarks.save("b", start, 0);
      other.save("b", tail(), 0);
      assertThat(bookmarks.require(stream, "b")).isEqualTo(tail());
      bookmarks.save("b", start, 0);
      assertThat(other.require(stream, "b")).isEqualTo(start);
      assertThat(other.drop(stream, "b")).isTrue();
      bookmarks.save("b", tail(), 0);
      assertThat(other.require(stream, "b")).isEqualTo(tail());
    }
  }

  @Test
  void bookmarkOfAStreamThatWasMadeAgainIsRefused() {
    pravega.createStream("s", 1);
    bookmarks.save("b", tail(), 0);
    bookmarks.holdRetention("b", tail());
    pravega.delete("s");
    pravega.createStream("s", 1);

    assertThatThrownBy(() -> bookmarks.find(stream, "b")).hasMessageContaining("made again");
    assertThat(bookmarks.drop(stream, "b")).isTrue();
    assertThat(pravega.readerGroups()).isEmpty();
  }

  @Test
  void holdIsOneSubscriberThatOutlivesItsWriterMovesBothWaysAndGoesWithTheBookmark() {
    pravega.createStream("s", 2);
    Cut start = tail();
    pravega.write("s", "a");
    try (Bookmarks firstJob = new Bookmarks(connection)) {
      firstJob.holdRetention("b", start);
    }
    List<String> first = subscribers();

    bookmarks.holdRetention("b", tail());
    assertThat(subscribers()).hasSize(1).isEqualTo(first);
    bookmarks.holdRetention("b", start);
    assertThat(subscribers()).hasSize(1).isNotEqualTo(first);
    pravega.seal("s");
    bookmarks.holdRetention("b", new Cut(stream, Map.of()));

    bookmarks.drop(stream, "b");
    assertThat(subscribers()).isEmpty();
    assertThat(pravega.readerGroups()).isEmpty();
  }

  @Test
  void cutInTheMiddleOfAMergeFallsBackToTheEndsOfFinishedSegments() {
    pravega.createStream("s", 2);
    pravega.write("s", 20, i -> "key" + i, i -> "x");
    Map<Long, Long> ends = tail().offsets();
    pravega.scale("s", pravega.segments("s"), Map.of(0.0, 0.3, 0.3, 1.0));
    pravega.write("s", 20, i -> "key" + i, i -> "x");
    List<Long> next = pravega.segments("s");
    long low = inKeyOrder(next).get(0);
    long high = inKeyOrder(next).get(1);
    // Segment 0 is finished, so its own successor is being read; the shared one waits for 1.
    Cut cut = new Cut(stream, Map.of(1L, 9L, low, 9L, high, 0L));

    Cut valid = geometry.validAtOrBefore(cut);

    assertThat(valid.offsets()).isEqualTo(Map.of(0L, ends.get(0L), 1L, 9L));
    assertThat(geometry.isAtOrBefore(valid, cut)).isTrue();
    assertThat(geometry.isAtOrBefore(cut, valid)).isFalse();
    assertThat(geometry.bytesAfter(cut)).hasValue(ends.get(1L) - 9 + 20 * 9 - 9);
    bookmarks.holdRetention("b", cut);
    new StreamAdmin(connection).truncate(valid);
    assertThat(pravega.readAll("s")).hasSize((int) (ends.get(1L) / 9) - 1 + 20);
  }

  /** Plays a reader through a random history, and checks every position that it passes. */
  @Test
  void everyPositionOfAReaderHasACutThatPravegaAcceptsAndThatSkipsNothing() {
    Random random = new Random(7);
    pravega.createStream("s", 3);
    for (int segments : List.of(2, 5, 3, 1)) {
      pravega.write("s", 12, i -> "key" + i, i -> "x");
      pravega.scale("s", segments);
    }
    pravega.seal("s");
    Streams streams = new Streams(connection);
    Map<Long, Long> position = new TreeMap<>(streams.head(stream).offsets());
    Map<Long, Set<Long>> parents = new HashMap<>();
    Set<Long> finished = new HashSet<>();
    Map<Long, List<String>> events = pravega.readBySegment("s");
    long left = 48 * 9;
    while (!position.isEmpty()) {
      List<Long> ready =
          position.keySet().stream()
              .filter(id -> finished.containsAll(parents.getOrDefault(id, Set.of())))
              .collect(Collectors.toList());
      long done = ready.get(random.nextInt(ready.size()));
      position.remove(done);
      finished.add(done);
      left -= 9L * events.getOrDefault(done, List.of()).size();
      Map<Long, Set<Long>> successors = streams.successors(new SegmentId(stream, done)).join();
      parents.putAll(successors);
      successors.keySet().forEach(id -> position.put(id, 0L));
      Cut cut = new Cut(stream, position);

      assertThat(geometry.bytesAfter(cut)).hasValue(left);
      assertThat(geometry.isAtOrBefore(geometry.validAtOrBefore(cut), cut)).as("%s", cut).isTrue();
      bookmarks.holdRetention("b", cut); // Throws if Pravega finds the cut invalid.
    }
  }

  /** Two new segments, the one with the lower keys first. */
  private List<Long> inKeyOrder(List<Long> segments) {
    long low =
        pravega
            .controller()
            .getCurrentSegments(pravega.scope(), "s")
            .join()
            .getSegmentForKey(0.1)
            .getSegmentId();
    return segments.get(0) == low ? segments : List.of(segments.get(1), segments.get(0));
  }

  private Cut tail() {
    return Cut.parse(pravega.tailCut("s"));
  }

  private List<String> subscribers() {
    return pravega.controller().listSubscribers(pravega.scope(), "s").join();
  }
}
