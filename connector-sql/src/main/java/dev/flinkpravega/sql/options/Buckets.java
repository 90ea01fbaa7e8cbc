package dev.flinkpravega.sql.options;

import static dev.flinkpravega.sql.PravegaOptions.SINK_ROUTING_KEY;
import static dev.flinkpravega.sql.PravegaOptions.STREAM_SEGMENTS;
import static dev.flinkpravega.sql.options.OptionReader.refusal;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.TableDistribution;

/**
 * Translates {@code DISTRIBUTED BY (k) INTO n BUCKETS} into the options for the routing key and the
 * number of segments.
 */
@Internal
public final class Buckets {
  private Buckets() {}

  /**
   * Returns the options plus those that the clause implies. Refuses an option that contradicts the
   * clause.
   */
  public static Map<String, String> applied(
      Map<String, String> options, Optional<TableDistribution> clause) {
    Map<String, String> all = new HashMap<>(options);
    if (clause.isEmpty()) {
      return all;
    }
    if (clause.get().getKind() == TableDistribution.Kind.RANGE) {
      throw refusal(
          "Pravega places a row by the hash of its key, not by range. Use DISTRIBUTED BY HASH.");
    }
    List<String> key = clause.get().getBucketKeys();
    if (!key.isEmpty()) {
      put(all, SINK_ROUTING_KEY.key(), String.join(",", key));
    }
    clause
        .get()
        .getBucketCount()
        .ifPresent(count -> put(all, STREAM_SEGMENTS.key(), count.toString()));
    return all;
  }

  private static void put(Map<String, String> options, String key, String value) {
    String given = options.getOrDefault(key, "").replace("`", "");
    if (!given.isBlank() && !OptionReader.items(given).equals(OptionReader.items(value))) {
      throw refusal(
          "'%s' is '%s', but the table's DISTRIBUTED clause makes it '%s'. Leave the option out; ALTER TABLE … MODIFY DISTRIBUTION changes the clause.",
          key, given, value);
    }
    options.put(key, value);
  }

  public static void refusePartitions(List<String> keys) {
    if (!keys.isEmpty()) {
      throw refusal(
          "A Pravega stream has no partitions by value. For PARTITIONED BY (%1$s), write DISTRIBUTED BY (%1$s) INTO 4 BUCKETS, which keeps each key's rows together and in order.",
          String.join(", ", keys));
    }
  }
}
