package dev.flinkpravega.sql.options;

import static dev.flinkpravega.sql.PravegaOptions.SCAN_BOUNDED_MODE;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_STARTUP_MODE;
import static dev.flinkpravega.sql.options.OptionReader.refusal;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;

/**
 * Refuses the options and metadata of Flink's Kafka connector, and names their Pravega equivalents.
 */
@Internal
public final class KafkaWords {
  private static final String CUTS = "positions are stream cuts or bookmarks: use ";
  private static final String NO_KEY =
      "an event has no key part. Keep those columns in the row, and route by them with DISTRIBUTED BY or 'sink.routing-key.field.name'";
  private static final String GROUPS =
      "a bookmark keeps a position between jobs. Use 'scan.startup.bookmark', and 'scan.commit.bookmark' in a hint";

  /** Advice by pattern of option keys. The first pattern that matches applies. */
  private static final List<Map.Entry<String, String>> OPTIONS =
      List.of(
          Map.entry("topic", "use 'stream', or 'scan.streams' for several"),
          Map.entry("topic-pattern", "use 'scan.stream-pattern'"),
          Map.entry("value\\.format", "use 'format'"),
          Map.entry("value\\.fields-include", "an event holds every column. Leave it out"),
          Map.entry("value\\..*", "leave out 'value.', and name the format in 'format'"),
          Map.entry("key\\..*", NO_KEY),
          Map.entry("properties\\.bootstrap\\.servers", "use 'controller-uri'"),
          Map.entry("properties\\.group\\.id", GROUPS),
          Map.entry(
              "properties\\.auto\\.offset\\.reset",
              "use 'scan.startup.mode' and 'scan.on-truncation'"),
          Map.entry(
              "properties\\.(security|sasl|ssl)\\..*",
              "use the 'security.*' options, and tls:// in 'controller-uri'"),
          Map.entry("properties\\..*", "Pravega has no client properties. Leave it out"),
          Map.entry(
              "sink\\.partitioner",
              "use DISTRIBUTED BY or 'sink.routing-key.field.name'. Without them rows are spread evenly"),
          Map.entry(
              "sink\\.transaction(al-id-prefix|-naming-strategy)",
              "Pravega names its transactions itself. Leave it out"),
          Map.entry(
              "sink\\.buffer-flush\\..*",
              "the sink writes every change, and has no such buffer. Leave it out"),
          Map.entry(
              "scan\\.startup\\.specific-offsets",
              CUTS + "'scan.start-streamcuts' or 'scan.startup.bookmark'"),
          Map.entry(
              "scan\\.bounded\\.specific-offsets",
              CUTS + "'scan.end-streamcuts' or 'scan.bounded.bookmark'"),
          Map.entry(
              "scan\\.topic-partition-discovery\\.interval",
              "use 'scan.discovery.interval'; new segments are always found"));

  private static final Map<String, String> MODES =
      Map.of(
          "group-offsets",
          GROUPS,
          "specific-offsets",
          CUTS + "the mode 'stream-cut' or 'bookmark'");

  private static final Map<String, String> METADATA =
      Map.of(
          "timestamp", "Pravega stores no time with an event. Make it a column of the row",
          "timestamp-type", "Pravega stores no time with an event. Leave it out",
          "headers", "Pravega has no headers. Make them a MAP column of the row",
          "topic", "use METADATA FROM 'stream'",
          "partition", "use BIGINT METADATA FROM 'segment'",
          "leader-epoch", "Pravega has no leader epochs. Leave it out");

  private KafkaWords() {}

  /** Lists all Kafka settings in one error. It quotes no values, because some are passwords. */
  public static void refuse(Map<String, String> options, ResolvedSchema schema) {
    List<String> advice = new ArrayList<>();
    for (String key : new TreeSet<>(options.keySet())) {
      OPTIONS.stream()
          .filter(word -> key.matches(word.getKey()))
          .findFirst()
          .ifPresent(word -> advice.add("'" + key + "': " + word.getValue()));
    }
    for (String key : List.of(SCAN_STARTUP_MODE.key(), SCAN_BOUNDED_MODE.key())) {
      String mode = OptionReader.spelling(options.getOrDefault(key, ""));
      if (MODES.containsKey(mode)) {
        advice.add("'" + key + "' = '" + mode + "': " + MODES.get(mode));
      }
    }
    for (Column column : schema.getColumns()) {
      if (column instanceof Column.MetadataColumn) {
        String key = ((Column.MetadataColumn) column).getMetadataKey().orElse(column.getName());
        if (METADATA.containsKey(key)) {
          advice.add("metadata '" + key + "': " + METADATA.get(key));
        }
      }
    }
    if (!advice.isEmpty()) {
      throw refusal(
          "The table has settings of Flink's Kafka connector. For Pravega:%n %s.",
          String.join(String.format(".%n  "), advice));
    }
  }
}
