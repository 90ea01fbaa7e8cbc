package dev.flinkpravega.faults;

import dev.flinkpravega.localflink.Flink;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/** The command line. */
final class Arguments {
  static final String USAGE =
      String.join(
          "\n",
          "Usage: fault-harness/run (--minutes N | --rounds N) [options]",
          "  --minutes N       inject faults for this long, then check the last round",
          "  --rounds N        run this many whole rounds",
          "  --seed S          the first round's seed; the next have S+1, S+2... (default: random)",
          "  --repeats N       how often each quick kind of fault comes in a round (default: 6)",
          "  --rate N          rows written each second (default: 12000)",
          "  --flink-home DIR  a Flink distribution (default: Flink 2.2 from Maven's jars)");
  private static final List<String> NAMES =
      List.of("--minutes", "--rounds", "--seed", "--repeats", "--rate", "--flink-home");

  final Duration time;
  final int rounds;
  final long seed;
  final int repeats;
  final int rowsPerSecond;
  final Flink flink;
  private final Map<String, String> given = new HashMap<>();

  /** Throws an {@link IllegalArgumentException} that says what is wrong. */
  Arguments(String... words) {
    for (int i = 0; i < words.length; i += 2) {
      if (!NAMES.contains(words[i])) {
        throw new IllegalArgumentException("Unknown option " + words[i]);
      }
      if (i + 1 == words.length) {
        throw new IllegalArgumentException(words[i] + " needs a value");
      }
      given.put(words[i], words[i + 1]);
    }
    if (!given.containsKey("--minutes") && !given.containsKey("--rounds")) {
      throw new IllegalArgumentException("Give --minutes or --rounds");
    }
    time = Duration.ofMinutes(number("--minutes", 1, Integer.MAX_VALUE));
    rounds = number("--rounds", 1, Integer.MAX_VALUE);
    seed = number("--seed", 0, ThreadLocalRandom.current().nextInt(1_000_000));
    repeats = number("--repeats", 1, 6);
    rowsPerSecond = number("--rate", 1, 12_000);
    String home = given.get("--flink-home");
    if (home != null && !Files.exists(Path.of(home, "bin", "jobmanager.sh"))) {
      throw new IllegalArgumentException(home + " is not a Flink distribution");
    }
    flink = home == null ? Flink.fromMaven() : Flink.fromDistribution(Path.of(home));
  }

  private int number(String name, int least, int otherwise) {
    String text = given.get(name);
    if (text == null) {
      return otherwise;
    }
    if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < least) {
      throw new IllegalArgumentException(
          name + " takes a whole number from " + least + " to 999999999, not " + text);
    }
    return Integer.parseInt(text);
  }
}
