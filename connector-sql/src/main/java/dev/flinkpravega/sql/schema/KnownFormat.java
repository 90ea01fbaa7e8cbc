package dev.flinkpravega.sql.schema;

import java.util.Arrays;
import org.apache.flink.annotation.Internal;

/** The formats whose ways the connector knows. Nothing else looks at a format's name. */
@Internal
public enum KnownFormat {
  JSON("json"),
  ARROW("pravega-arrow"),
  DEBEZIUM_JSON("debezium-json"),
  MAXWELL_JSON("maxwell-json"),
  CANAL_JSON("canal-json"),
  OGG_JSON("ogg-json"),
  REGISTRY("pravega-registry"),
  CSV("csv"),
  AVRO("avro"),
  /** Any other that is built on Flink's Avro decoder, as its name says. */
  OTHER_AVRO,
  PROTOBUF("protobuf"),
  RAW("raw"),
  UNKNOWN;

  private final String identifier;

  KnownFormat() {
    this("");
  }

  KnownFormat(String identifier) {
    this.identifier = identifier;
  }

  public static KnownFormat of(String name) {
    return Arrays.stream(values())
        .filter(format -> !name.isEmpty() && format.identifier.equals(name))
        .findFirst()
        .orElse(name.contains(AVRO.identifier()) ? OTHER_AVRO : UNKNOWN);
  }

  /** The value of the option {@code format}, for those that have just one. */
  public String identifier() {
    return identifier;
  }

  /** Whether it is one of the envelopes that the connector decodes itself. */
  public boolean isChangeCapture() {
    return this == DEBEZIUM_JSON || this == MAXWELL_JSON || this == CANAL_JSON || this == OGG_JSON;
  }

  /** Whether events name their fields, so that a field which they lack reads as NULL. */
  public boolean namesItsFields() {
    return this == JSON || this == ARROW || this == REGISTRY || isChangeCapture();
  }

  /**
   * Whether it can decode only some fields. Others claim to and cannot: Avro would read the wrong
   * bytes, and CSV would stop noticing short lines.
   */
  public boolean projects() {
    return namesItsFields();
  }

  /** Whether a field is known by its place alone. */
  public boolean isPositional() {
    return this == CSV || this == AVRO || this == RAW;
  }

  /** Whether it is known to carry no changes of its own. */
  public boolean isInsertOnly() {
    return isPositional() || this == JSON || this == ARROW || this == PROTOBUF || this == REGISTRY;
  }
}
