package dev.flinkpravega.sql.keyed;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpillingMapTest {
  @TempDir private Path directory;

  @ParameterizedTest
  @ValueSource(longs = {0, 1 << 20, 1 << 30})
  void isAMapWhereverItLives(long memory) {
    Random random = new Random(memory);
    Map<Object, byte[]> model = new HashMap<>();
    try (SpillingMap map = new SpillingMap(memory, directory)) {
      for (int step = 0; step < 30_000; step++) {
        long number = random.nextInt(10_000);
        Object key = number % 2 == 0 ? number : "k" + number;
        assertThat(Arrays.equals(map.get(key), model.get(key))).as("step %d", step).isTrue();
        if (random.nextInt(5) == 0) {
          map.remove(key);
          model.remove(key);
        } else {
          byte[] value = new byte[random.nextInt(400)];
          random.nextBytes(value);
          map.put(key, value);
          model.put(key, value);
        }
      }
      assertThat(map.size()).isEqualTo(model.size());
      assertThat(map.diskBytes() > 0).isEqualTo(memory < 1 << 30);
      assertThat(map.diskBytes()).as("room is used again").isLessThan(30 << 20);
      map.clear();
      assertThat(map.size() + map.diskBytes() + map.memoryBytes()).isZero();
    }
    assertThat(directory).isEmptyDirectory();
  }
}
