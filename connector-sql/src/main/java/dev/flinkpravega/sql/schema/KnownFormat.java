package dev.flinkpravega.sql.schema;

import java.util.Arrays;
import java.util.List;
import org.apache.flink.annotation.Internal;

/** The formats whose ways the connector knows. Nothing else looks at a format's name. */
@Internal
public enum KnownFormat {
  JSON("json"),
  DEBEZIUM_JSON("debezium-json"),
  /** Change capture that is JSON, and that Flink's own formats read. */
  OTHER_JSON_CHANGES("canal-json", "maxwell-json", "ogg-json"),
  REGISTRY("pravega-registry"),
  CSV("csv"),
  AVRO("avro"),
  /** Any other that is built on Flink's Avro decoder, as its name says. */
  OTHER_AVRO,
  PROTOBUF("protobuf"),
  RAW("raw"),
  UNKNOWN;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> names;

  KnownFormat(String... names) {
    this.names = List.of(names);
  }

  public static KnownFormat of(String name) {
    return Arrays.stream(values())
        .filter(format -> format.names.contains(name))
        .findFirst()
        .orElse(name.contains(AVRO.identifier()) ? OTHER_AVRO : UNKNOWN);
  }

  /** The value of the option {@code format}, for those that have just one. */
  public String identifier() {
    return names.get(0);
  }

  /** Whether events name their fields, so that a field which they lack reads as NULL. */
  public boolean namesItsFields() {
    return projects() || this == OTHER_JSON_CHANGES;
  }

  /**
   * Whether it can decode only some fields. Others claim to and cannot: Avro would read the wrong
   * bytes, and CSV would stop noticing short lines.
   */
  public boolean projects() {
    return this == JSON || this == DEBEZIUM_JSON || this == REGISTRY;
  }

  /** Whether a field is known by its place alone. */
  public boolean isPositional() {
    return this == CSV || this == AVRO || this == RAW;
  }

  /** Whether it is known to carry no changes of its own. */
  public boolean isInsertOnly() {
    return isPositional() || this == JSON || this == PROTOBUF || this == REGISTRY;
  }
}
