package dev.flinkpravega.sql.registry;

import static org.apache.flink.configuration.ConfigOptions.key;

import dev.flinkpravega.sql.schema.KnownFormat;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.ValidationException;

/** The options of the format. In a table's options, each key starts with {@link #PREFIX}. */
@Internal
public final class RegistryOptions {
  public static final String FORMAT_NAME = KnownFormat.REGISTRY.identifier();
  public static final String PREFIX = FORMAT_NAME + ".";

  public static final ConfigOption<String> URI = key("uri").stringType().noDefaultValue();
  public static final ConfigOption<String> NAMESPACE =
      key("namespace").stringType().noDefaultValue();
  public static final ConfigOption<String> GROUP_ID = key("group-id").stringType().noDefaultValue();
  public static final ConfigOption<SchemaFormat> FORMAT =
      key("format").enumType(SchemaFormat.class).defaultValue(SchemaFormat.AVRO);
  static final ConfigOption<String> TYPE = key("type").stringType().noDefaultValue();
  static final ConfigOption<Compression> COMPRESSION =
      key("compression").enumType(Compression.class).defaultValue(Compression.NONE);

  /** Flink's JSON format reads and checks these itself. */
  static final List<String> JSON =
      List.of(
          "fail-on-missing-field",
          "ignore-parse-errors",
          "timestamp-format.standard",
          "map-null-key.mode",
          "map-null-key.literal",
          "encode.decimal-as-plain-number",
          "encode.ignore-null-fields",
          "decode.json-parser.enabled");

  private static final Pattern ADDRESS =
      Pattern.compile("(?i)https?://([\\w.-]+|\\[[0-9a-f:]+])(:\\d{1,5})?(/[\\w.~-]+)*");

  private RegistryOptions() {}

  /** Returns the name if it is one of Flink's JSON options. */
  public static String jsonOption(String name) {
    if (!JSON.contains(name)) {
      throw new ValidationException(
          "'json." + name + "' is not a JSON option. These are: " + String.join(", ", JSON) + ".");
    }
    return name;
  }

  /** Returns the address without a final slash. The error omits it, as it may hold a password. */
  public static String checkUri(String option, String text) {
    String uri = text.strip().replaceAll("/+$", "");
    if (!ADDRESS.matcher(uri).matches()) {
      throw new ValidationException(
          "'"
              + option
              + "' is not the address of a schema registry. Expected one such as"
              + " http://localhost:9092, with http or https and without credentials.");
    }
    return uri;
  }
}
