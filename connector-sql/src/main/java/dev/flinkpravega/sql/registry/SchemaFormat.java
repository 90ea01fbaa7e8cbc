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

  /** The spelling of the registry, and of options. */
  @Override
  public String toString() {
    return registryName;
  }
}
