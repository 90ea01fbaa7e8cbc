package dev.flinkpravega.sql.registry;

import org.apache.flink.annotation.Internal;

/** The registry's serialization formats that tables can read and write. */
@Internal
public enum SchemaFormat {
  AVRO("Avro"),
  JSON("Json");

  private final String registryName;

  SchemaFormat(String registryName) {
    this.registryName = registryName;
  }

  /** Returns the name as the registry and the table options spell it. */
  @Override
  public String toString() {
    return registryName;
  }
}
