package dev.flinkpravega.sql.keyed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpillingMultimapTest {
  @TempDir private Path directory;

  @ParameterizedTest
  @ValueSource(longs = {0, 1 << 16, 1 << 30})
  void holdsGroupsWhereverItLives(long memory) {
    Random random = new Random(memory);
    Map<Object, Map<Object, String>> model = new HashMap<>();
    try (SpillingMultimap groups = new SpillingMultimap(memory, directory)) {
      for (int step = 0; step < 10_000; step++) {
        // The text of group 1 and name 11 is that of group 11 and name 1.
        long number = random.nextInt(300);
        Object group = number % 3 == 0 ? "g" + number : number;
        Object name = (long) random.nextInt(number % 2 == 0 ? 2 : 30);
        Map<Object, String> members = model.computeIfAbsent(group, first -> new HashMap<>());
        if (random.nextInt(3) == 0) {
          groups.remove(group, name);
          members.remove(name);
        } else {
          groups.put(group, name, ("v" + step).getBytes(UTF_8));
          members.put(name, "v" + step);
        }
        List<String> found = new ArrayList<>();
        groups.visit(group, value -> found.add(new String(value, UTF_8)));
        assertThat(new HashSet<>(found).equals(new HashSet<>(members.values())))
            .as("step %d", step)
            .isTrue();
      }
      assertThat(groups.size()).isEqualTo(model.values().stream().mapToLong(Map::size).sum());
      assertThat(groups.diskBytes() > 0).isEqualTo(memory < 1 << 30);
      model.forEach(
          (group, members) -> members.keySet().forEach(name -> groups.remove(group, name)));
      assertThat(groups.size()).isZero();
      assertThat(groups.diskBytes() > 0 || groups.memoryBytes() == 0).isTrue();
    }
    assertThat(directory).isEmptyDirectory();
  }
}
