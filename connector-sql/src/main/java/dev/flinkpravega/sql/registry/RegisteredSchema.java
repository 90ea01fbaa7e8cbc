package dev.flinkpravega.sql.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpravega.sql.registry.avro.AvroToSql;
import java.util.Arrays;
import java.util.Base64;
import java.util.Optional;
import org.apache.avro.Schema;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.DataType;

/** A schema as the registry describes it. */
@Internal
public final class RegisteredSchema {
  private final JsonNode json;

  RegisteredSchema(JsonNode json) {
    this.json = json;
  }

  /** Empty for Protobuf and custom formats. */
  public Optional<SchemaFormat> format() {
    return Arrays.stream(SchemaFormat.values())
        .filter(format -> format.toString().equals(formatName()))
        .findAny();
  }

  /**
   * The columns of a table that reads this schema.
   *
   * @throws IllegalArgumentException if SQL has no type for it
   */
  public DataType rowType() {
    SchemaFormat format = format().orElseThrow(() -> new IllegalArgumentException(unsupported()));
    return format == SchemaFormat.AVRO ? AvroToSql.row(avro()) : JsonSchemas.row(text());
  }

  String unsupported() {
    return "Schema '"
        + typeName()
        + "' is "
        + formatName()
        + ", but tables can read only Avro and Json.";
  }

  private String formatName() {
    return json.at("/schemaInfo/serializationFormat/serializationFormat").asText();
  }

  String typeName() {
    return json.at("/schemaInfo/type").asText();
  }

  String text() {
    return new String(
        Base64.getDecoder().decode(json.at("/schemaInfo/schemaData").asText()), UTF_8);
  }

  Schema avro() {
    return new Schema.Parser().setValidateDefaults(false).parse(text());
  }

  /** Returns the version info by which requests to the registry refer to this schema. */
  JsonNode version() {
    return json.path("versionInfo");
  }

  /** Whether the registry's reply really describes a schema. */
  boolean isComplete() {
    return !formatName().isEmpty() && json.at("/schemaInfo/schemaData").isTextual();
  }

  /** Returns the schema's id, which grows with each schema that is added to the group. */
  int id() {
    return json.at("/versionInfo/id").asInt();
  }

  /** Returns the codec, which is set only if the schema was looked up by an encoding id. */
  String codecType() {
    return json.at("/codecType/name").asText();
  }
}
