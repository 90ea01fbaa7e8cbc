package dev.flinkpravega.source.scan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.source.split.SegmentSplit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Reads random scaling histories in random orders, as readers would, and replans midway. */
class ReadPlanTest {
  private static final StreamName STREAM = StreamName.of("scope", "stream");
  private static final int SLOTS = 12;
  private static final long LENGTH = 2;

  /** Segments cover runs of key slots. Each holds {@link #LENGTH} one-byte events. */
  private static final class History {
    final Map<Long, Set<Long>> predecessors = new TreeMap<>();
    final List<Set<Long>> epochs = new ArrayList<>();

    History(Random random) {
      long[] owners = new long[SLOTS];
      Arrays.fill(owners, -1);
      for (int epoch = 0, from = 0, to = SLOTS; epoch < 10; epoch++) {
        for (int slot = from; slot < to; ) {
          long id = predecessors.size();
          Set<Long> parents = new TreeSet<>();
          for (int end = Math.min(to, slot + 1 + random.nextInt(5)); slot < end; slot++) {
            parents.add(owners[slot]);
            owners[slot] = id;
          }
          parents.remove(-1L);
          predecessors.put(id, parents);
        }
        epochs.add(Arrays.stream(owners).boxed().collect(Collectors.toSet()));
        from = random.nextInt(SLOTS);
        to = Math.min(SLOTS, from + 1 + random.nextInt(4));
        while (from > 0 && owners[from - 1] == owners[from]) {
          from--;
        }
        while (to < SLOTS && owners[to] == owners[to - 1]) {
          to++;
        }
      }
    }

    Map<Long, Set<Long>> successors(long segment) {
      Map<Long, Set<Long>> found = new TreeMap<>(predecessors);
      found.values().removeIf(parents -> !parents.contains(segment));
      return found;
    }

    Cut cut(int epoch, long offset) {
      return new Cut(
          STREAM, epochs.get(epoch).stream().collect(Collectors.toMap(id -> id, id -> offset)));
    }

    List<List<SegmentSplit>> plan(Cut from, Cut until) {
      SegmentGraph graph =
          new SegmentGraph(
              epochs.get(0),
              level -> level.stream().collect(Collectors.toMap(id -> id, this::successors)));
      return ReadPlan.groups(from, until, graph, () -> true);
    }

    /** Reads at most this many events, each group by itself, and returns the position then. */
    Cut read(Cut from, Cut until, int events, Random random, List<String> log) {
      List<Map<Long, SegmentSplit>> readers = new ArrayList<>();
      plan(from, until)
          .forEach(
              group ->
                  readers.add(
                      group.stream().collect(Collectors.toMap(s -> s.segment().id(), s -> s))));
      for (int left = events; left > 0; left--) {
        Collections.shuffle(readers, random);
        Optional<Map<Long, SegmentSplit>> busy =
            readers.stream()
                .filter(r -> r.values().stream().anyMatch(SegmentSplit::isReadable))
                .findFirst();
        if (busy.isEmpty()) {
          assertThat(readers)
              .as("no split waits for another subtask")
              .allMatch(r -> r.values().stream().allMatch(SegmentSplit::isAtEnd));
          break;
        }
        step(busy.get(), random, log);
      }
      Map<Long, Long> offsets = new HashMap<>();
      readers.forEach(reader -> reader.forEach((id, split) -> offsets.put(id, split.offset())));
      return new Cut(STREAM, offsets);
    }

    private void step(Map<Long, SegmentSplit> reader, Random random, List<String> log) {
      List<SegmentSplit> readable =
          reader.values().stream().filter(SegmentSplit::isReadable).collect(Collectors.toList());
      SegmentSplit split = readable.get(random.nextInt(readable.size()));
      long id = split.segment().id();
      if (split.offset() < LENGTH) {
        log.add(id + "@" + split.offset());
        reader.put(id, split.at(RowOffset.of(split.offset() + 1), 0));
      } else {
        reader.remove(id);
        successors(id)
            .forEach(
                (next, parents) ->
                    reader.merge(next, split.successor(next, parents), SegmentSplit::mergedWith));
      }
    }

    void checkWholeAndInOrder(List<String> log) {
      List<String> all = new ArrayList<>();
      predecessors.forEach(
          (id, parents) -> {
            LongStream.range(0, LENGTH).forEach(offset -> all.add(id + "@" + offset));
            parents.forEach(
                parent ->
                    assertThat(log).containsSubsequence(parent + "@" + (LENGTH - 1), id + "@0"));
          });
      assertThat(log).containsExactlyInAnyOrderElementsOf(all);
    }
  }

  @Test
  void readThatIsReplannedAnywhereGivesEveryEventOnceAfterItsPredecessors() {
    for (int seed = 0; seed < 300; seed++) {
      Random random = new Random(seed);
      History history = new History(random);
      List<String> log = new ArrayList<>();
      Cut position = history.cut(0, 0);
      while (!position.offsets().isEmpty()) {
        position = history.read(position, null, 1 + random.nextInt(15), random, log);
      }
      history.checkWholeAndInOrder(log);
    }
  }

  @Test
  void readsUpToAndFromAnyPositionShareNoEventAndMissNone() {
    for (int seed = 0; seed < 300; seed++) {
      Random random = new Random(seed);
      History history = new History(random);
      Cut start = history.cut(0, 0);
      Cut middle =
          seed % 2 == 0
              ? history.cut(random.nextInt(10), 1)
              : history.read(start, null, random.nextInt(25), random, new ArrayList<>());
      List<String> log = new ArrayList<>();
      // The first part is itself replanned once, as after a restore.
      Cut partway = history.read(start, middle, random.nextInt(10), random, log);
      history.read(partway, middle, Integer.MAX_VALUE, random, log);
      history.read(middle, null, Integer.MAX_VALUE, random, log);
      history.checkWholeAndInOrder(log);
    }
  }

  /** Segments 0 and 1 merge into 2. */
  private static List<List<SegmentSplit>> planMerge(Map<Long, Long> from, Map<Long, Long> until) {
    SegmentGraph graph =
        new SegmentGraph(
            Set.of(0L, 1L),
            level ->
                level.stream()
                    .collect(
                        Collectors.toMap(
                            id -> id, id -> id < 2 ? Map.of(2L, Set.of(0L, 1L)) : Map.of())));
    return ReadPlan.groups(
        new Cut(STREAM, from), until == null ? null : new Cut(STREAM, until), graph, () -> false);
  }

  @Test
  void cutFromPravegasOwnCheckpointInTheMiddleOfAMergeIsCompleted() {
    assertThat(planMerge(Map.of(1L, 5L), null))
        .hasToString("[[scope/stream/1@5, scope/stream/2@0 after [1]]]");
    assertThat(planMerge(Map.of(0L, Cut.SEALED, 1L, 5L), null))
        .hasToString("[[scope/stream/1@5, scope/stream/2@0 after [1]]]");
    assertThat(
            planMerge(Map.of(0L, 0L, 1L, 0L), Map.of(1L, 5L))
                .get(0)
                .get(0)
                .successor(2, Set.of(0L, 1L))
                .isAtEnd())
        .isTrue();
  }

  @Test
  void cutsThatCannotBeReadAreRefused() {
    assertThatThrownBy(() -> planMerge(Map.of(2L, 0L), Map.of(9L, 3L)))
        .hasMessageContaining("does not cover segment 2");
    assertThatThrownBy(() -> planMerge(Map.of(2L, 0L), Map.of(0L, 3L, 1L, 3L)))
        .hasMessageContaining("start lies after the end");
    assertThatThrownBy(() -> planMerge(Map.of(2L, 4L), Map.of(2L, 3L)))
        .hasMessageContaining("start lies after the end");
    assertThatThrownBy(() -> planMerge(Map.of(1L, 0L, 2L, 4L), null))
        .hasMessageContaining("holds both segment 2");
  }
}
