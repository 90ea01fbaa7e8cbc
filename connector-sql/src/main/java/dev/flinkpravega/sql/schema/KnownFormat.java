package dev.flinkpravega.sql.schema;

import java.util.Arrays;
import org.apache.flink.annotation.Internal;

/** The formats whose behaviour the connector knows. No other class interprets a format's name. */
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
  /** Any other format with "avro" in its name, which is assumed to use Flink's Avro decoder. */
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

  /**
   * Returns the value of option {@code format}; empty for {@link #OTHER_AVRO} and {@link #UNKNOWN}.
   */
  public String identifier() {
    return identifier;
  }

  /** Whether this is a change capture format that the connector decodes itself. */
  public boolean isChangeCapture() {
    return this == DEBEZIUM_JSON || this == MAXWELL_JSON || this == CANAL_JSON || this == OGG_JSON;
  }

  /** Whether events name their fields, so that a field which they lack reads as NULL. */
  public boolean namesItsFields() {
    return this == JSON || this == ARROW || this == REGISTRY || isChangeCapture();
  }

  /**
   * Whether the format can decode a subset of the fields. Some other formats claim to support
   * projection but do not: Avro would read the wrong bytes, and CSV would stop noticing short
   * lines.
   */
  public boolean projects() {
    return namesItsFields();
  }

  /** Whether fields are identified only by their position. */
  public boolean isPositional() {
    return this == CSV || this == AVRO || this == RAW;
  }

  /** Whether the format is known to produce only insertions. */
  public boolean isInsertOnly() {
    return isPositional() || this == JSON || this == ARROW || this == PROTOBUF || this == REGISTRY;
  }
}
