package dev.flinkpravega.client.index;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ExtremeTest {
  @Test
  void theRowsThatAreLeftHaveTheSameFirstOnes() {
    int excluded = 0;
    for (int seed = 0; seed < 5000; seed++) {
      Random random = new Random(seed);
      boolean greatest = random.nextBoolean();
      int wanted = random.nextBoolean() ? 1 : 1 + random.nextInt(12);
      // With a step above 1, several values share a key.
      int step = 1 + random.nextInt(3);
      Extreme.Search search =
          (wanted == 1
                  ? Extreme.value("c", greatest, false, key -> step == 1)
                  : Extreme.rows("c", greatest, wanted))
              .search();
      List<List<Integer>> blocks = new ArrayList<>();
      List<Bounds> bounds = new ArrayList<>();
      for (int left = 1 + random.nextInt(8); left > 0; left--) {
        int from = random.nextInt(20);
        List<Integer> block =
            random.ints(1 + random.nextInt(6), from, from + 5).boxed().collect(Collectors.toList());
        blocks.add(block);
        bounds.add(
            Bounds.of(
                OrderKeys.ofNumber(Math.floorDiv(Collections.min(block), step)),
                OrderKeys.ofNumber(Math.floorDiv(Collections.max(block), step)),
                false,
                block.size()));
      }
      bounds.forEach(search::add);
      List<List<Integer>> kept = new ArrayList<>();
      for (int i = 0; i < blocks.size(); i++) {
        if (!search.excludes(bounds.get(i))) {
          kept.add(blocks.get(i));
        }
      }
      excluded += blocks.size() - kept.size();
      assertThat(first(kept, greatest, wanted))
          .as("seed %d", seed)
          .isEqualTo(first(blocks, greatest, wanted));
    }
    assertThat(excluded).isGreaterThan(10_000);
  }

  private static List<Integer> first(List<List<Integer>> blocks, boolean greatest, int rows) {
    return blocks.stream()
        .flatMap(List::stream)
        .sorted(greatest ? Comparator.<Integer>reverseOrder() : Comparator.<Integer>naturalOrder())
        .limit(rows)
        .collect(Collectors.toList());
  }
}
