package dev.flinkpravega.sql.keyed;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeySorterTest {
  @ParameterizedTest
  @ValueSource(longs = {2000, 200_000, Long.MAX_VALUE})
  void givesEachKeysLatestValuesInOrderWhateverItsMemory(long memory, @TempDir Path directory) {
    Random random = new Random(memory);
    Map<String, byte[][]> model = new TreeMap<>();
    try (KeySorter sorter = new KeySorter(3, memory, directory)) {
      for (int i = 0; i < 5000; i++) {
        String key = "\u00e4" + random.nextInt(700);
        byte[] value = new byte[random.nextInt(500) == 0 ? 100_000 : random.nextInt(20)];
        random.nextBytes(value);
        int slot = random.nextInt(3);
        sorter.put(key, slot, value);
        model.computeIfAbsent(key, first -> new byte[3][])[slot] = value;
      }
      for (int reading = 0; reading < 2; reading++) {
        List<String> keys = new ArrayList<>();
        sorter.forEach(
            (key, values) -> {
              keys.add(key);
              assertThat(Arrays.deepEquals(values, model.get(key))).as(key).isTrue();
            });
        assertThat(keys).containsExactlyElementsOf(model.keySet());
      }
    }
    assertThat(directory).isEmptyDirectory();
  }
}
