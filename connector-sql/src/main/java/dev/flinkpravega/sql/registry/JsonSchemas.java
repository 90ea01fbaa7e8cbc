package dev.flinkpravega.sql.registry;

import static dev.flinkpravega.sql.registry.RegistryServer.JSON;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpravega.sql.json.StrictJson;
import dev.flinkpravega.sql.schema.SharedSchemas;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

/** Converts between JSON Schema and SQL types. */
final class JsonSchemas {
  private final JsonNode root;
  private final Set<JsonNode> enclosing = Collections.newSetFromMap(new IdentityHashMap<>());

  private JsonSchemas(JsonNode root) {
    this.root = root;
  }

  /**
   * Returns the schema's row type. A field without an SQL type becomes a STRING, which Flink's JSON
   * format fills with the JSON text.
   */
  static DataType row(String schema) {
    JsonNode root = parse(schema);
    DataType type = new JsonSchemas(root).sqlType(root);
    if (!type.getLogicalType().is(LogicalTypeRoot.ROW)) {
      throw new IllegalArgumentException("The JSON schema is not an object with properties.");
    }
    return type;
  }

  private DataType sqlType(JsonNode reference) {
    JsonNode schema = resolve(reference);
    if (!enclosing.add(schema)) {
      return DataTypes.STRING();
    }
    try {
      switch (typeOf(schema)) {
        case "boolean":
          return DataTypes.BOOLEAN();
        case "integer":
          return DataTypes.BIGINT();
        case "number":
          // A double would lose digits of the numbers that JSON allows.
          return schema.path("format").asText().matches("double|float")
              ? DataTypes.DOUBLE()
              : DataTypes.DECIMAL(
                  StrictJson.ANY_NUMBER.getPrecision(), StrictJson.ANY_NUMBER.getScale());
        case "array":
          return DataTypes.ARRAY(sqlType(schema.path("items")));
        case "object":
          return objectType(schema);
        default:
          return DataTypes.STRING();
      }
    } finally {
      enclosing.remove(schema);
    }
  }

  private DataType objectType(JsonNode schema) {
    List<DataTypes.Field> fields = new ArrayList<>();
    schema
        .path("properties")
        .properties()
        .forEach(field -> fields.add(DataTypes.FIELD(field.getKey(), sqlType(field.getValue()))));
    if (!fields.isEmpty()) {
      return DataTypes.ROW(fields);
    }
    JsonNode values = schema.path("additionalProperties");
    return values.isObject()
        ? DataTypes.MAP(DataTypes.STRING(), sqlType(values))
        : DataTypes.STRING();
  }

  /** Resolves a "$ref": a JSON pointer, or the id that Jackson gives a class it has described. */
  private JsonNode resolve(JsonNode schema) {
    String target = schema.path("$ref").asText();
    if (target.equals("#") || target.startsWith("#/")) {
      return root.at(target.substring(1));
    }
    return target.isEmpty() ? schema : withId(root, target).orElse(schema);
  }

  private static Optional<JsonNode> withId(JsonNode node, String id) {
    if (node.path("id").asText().equals(id) || node.path("$id").asText().equals(id)) {
      return Optional.of(node);
    }
    for (JsonNode child : node) {
      Optional<JsonNode> found = withId(child, id);
      if (found.isPresent()) {
        return found;
      }
    }
    return Optional.empty();
  }

  /** Returns the only type besides null that a schema allows, or else an empty string. */
  private static String typeOf(JsonNode schema) {
    JsonNode type = schema.path("type");
    if (type.isMissingNode() && schema.has("properties")) {
      return "object";
    }
    List<String> types = new ArrayList<>();
    type.forEach(one -> types.add(one.asText()));
    types.remove("null");
    return types.size() == 1 ? types.get(0) : type.asText();
  }

  static String of(RowType rows) {
    return describe(rows.copy(false)).toString();
  }

  /**
   * Extends the base schema to hold the rows. Returns the same text if nothing needs to change.
   *
   * @param own whether a table created the schema, which then follows the types of its columns
   */
  static String extend(RowType rows, String base, boolean own) {
    JsonNode known = parse(base);
    if (!known.path("properties").isObject()) {
      return of(rows);
    }
    new JsonSchemas(known).addColumns(rows, known, own);
    return known.equals(parse(base)) ? base : known.toString();
  }

  static List<String> fieldNames(String schema) {
    List<String> names = new ArrayList<>();
    parse(schema).path("properties").fieldNames().forEachRemaining(names::add);
    return names;
  }

  private void addColumns(RowType rows, JsonNode schema, boolean own) {
    ObjectNode properties = (ObjectNode) schema.get("properties");
    List<String> required = new ArrayList<>();
    schema.path("required").forEach(name -> required.add(name.asText()));
    // Pravega's serializers use JSON Schema draft 3, which puts "required" on the field itself.
    properties.properties().stream()
        .filter(field -> field.getValue().path("required").booleanValue())
        .forEach(field -> required.add(field.getKey()));
    for (String name : required) {
      if (rows.getFieldIndex(name) < 0) {
        throw SharedSchemas.lacks(name);
      }
    }
    for (RowType.RowField column : rows.getFields()) {
      fit(column.getType(), column.getName(), properties, column.getName(), own);
    }
  }

  /** Adapts the schema under the parent's key so that it accepts the type's values, or fails. */
  private void fit(LogicalType type, String field, ObjectNode parent, String key, boolean own) {
    JsonNode schema = resolve(parent.path(key));
    String known = typeOf(schema);
    String written = jsonType(type);
    boolean takes = known.equals(written) || (known.equals("number") && written.equals("integer"));
    boolean widens = known.equals("integer") && written.equals("number");
    if (schema.isMissingNode() || widens || (own && !takes)) {
      parent.set(key, describe(type));
      return;
    }
    if (!takes && !known.isEmpty() && !known.equals("any")) {
      throw SharedSchemas.misfit(field, type, "JSON " + known);
    }
    if (own && type.isNullable() && schema.path("type").isTextual()) {
      ((ObjectNode) schema).putArray("type").add(known).add("null");
    }
    if (type.is(LogicalTypeRoot.ROW) && schema.path("properties").isObject()) {
      addColumns((RowType) type, schema, own);
    } else if (type.is(LogicalTypeRoot.ARRAY) && schema.path("items").isObject()) {
      fit(type.getChildren().get(0), field, (ObjectNode) schema, "items", own);
    } else if (type.is(LogicalTypeRoot.MAP) && schema.path("additionalProperties").isObject()) {
      fit(type.getChildren().get(1), field, (ObjectNode) schema, "additionalProperties", own);
    }
  }

  private static ObjectNode describe(LogicalType type) {
    ObjectNode schema = JSON.createObjectNode();
    if (type.isNullable()) {
      schema.putArray("type").add(jsonType(type)).add("null");
    } else {
      schema.put("type", jsonType(type));
    }
    if (type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)) {
      schema.put("format", "double");
    } else if (type.is(LogicalTypeRoot.ROW)) {
      ObjectNode properties = schema.putObject("properties");
      ((RowType) type).getFields().forEach(f -> properties.set(f.getName(), describe(f.getType())));
    } else if (type.is(LogicalTypeRoot.ARRAY)) {
      schema.set("items", describe(type.getChildren().get(0)));
    } else if (type.is(LogicalTypeRoot.MAP)) {
      schema.set("additionalProperties", describe(type.getChildren().get(1)));
    } else if (type.is(LogicalTypeRoot.MULTISET)) {
      schema.set("additionalProperties", describe(new IntType(false)));
    }
    return schema;
  }

  private static String jsonType(LogicalType type) {
    switch (type.getTypeRoot()) {
      case BOOLEAN:
        return "boolean";
      case TINYINT:
      case SMALLINT:
      case INTEGER:
      case BIGINT:
      case INTERVAL_YEAR_MONTH:
      case INTERVAL_DAY_TIME:
        return "integer";
      case FLOAT:
      case DOUBLE:
      case DECIMAL:
        return "number";
      case ARRAY:
        return "array";
      case ROW:
      case MAP:
      case MULTISET:
        return "object";
      default:
        return "string";
    }
  }

  private static JsonNode parse(String schema) {
    try {
      return JSON.readTree(schema);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException("The group's schema is not JSON: " + e.getMessage(), e);
    }
  }
}
