package dev.flinkpravega.sql.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.flinkpravega.sql.schema.TextValues;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimeType;
import org.jspecify.annotations.Nullable;

/**
 * Splits an event into records that Flink's JSON format reads correctly. On its own, that format
 * stops after the first record, and reads 1.5 as 1, "yes" as false and too large a decimal as NULL.
 * If it finds an object where it expects a number, it mistakes that object's fields for the row's.
 */
final class JsonRecords implements Serializable {
  /** The column type for a JSON number of unknown precision and scale. */
  static final DecimalType ANY_NUMBER = new DecimalType(38, 18);

  static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
          .build();

  private static final long serialVersionUID = 1L;
  private static final int LONGEST_QUOTE = 50;

  private final @Nullable RowType row;
  private final boolean lenient;
  private final boolean exactNumbers;

  /**
   * Creates a splitter.
   *
   * @param row the type to check records against, or null to copy them unchecked
   * @param lenient whether a value that does not fit becomes NULL, and a bad record is skipped
   * @param exactNumbers whether to refuse a number that {@link #ANY_NUMBER} would round
   */
  JsonRecords(@Nullable RowType row, boolean lenient, boolean exactNumbers) {
    this.row = row;
    this.lenient = lenient;
    this.exactNumbers = exactNumbers;
  }

  /** Adds each object of the event, and each object of an array in it. */
  void split(byte[] event, List<byte[]> records) throws IOException {
    try (JsonParser in = JSON.createParser(event)) {
      while (in.nextToken() != null) {
        if (in.currentToken() != JsonToken.START_ARRAY) {
          record(in, records);
          continue;
        }
        while (in.nextToken() != JsonToken.END_ARRAY) {
          record(in, records);
        }
      }
    } catch (IOException e) {
      if (!lenient) {
        throw e;
      }
    }
  }

  private void record(JsonParser in, List<byte[]> records) throws IOException {
    if (in.currentToken() != JsonToken.START_OBJECT) {
      pass(in, "A record must be a JSON object, and the event has " + quote(in) + ".");
      return;
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JsonGenerator out = JSON.createGenerator(bytes)) {
      if (row == null) {
        verbatim(in, out);
      } else {
        members(row, "", in, out);
      }
    }
    records.add(bytes.toByteArray());
  }

  /** Copies the fields that have a column, or all entries of a map. */
  private void members(LogicalType type, String prefix, JsonParser in, JsonGenerator out)
      throws IOException {
    Set<String> seen = new HashSet<>();
    out.writeStartObject();
    while (in.nextToken() != JsonToken.END_OBJECT) {
      String name = in.currentName();
      LogicalType member = memberType(type, name);
      in.nextToken();
      if (member == null) {
        in.skipChildren();
      } else if (seen.add(name)) {
        out.writeFieldName(name);
        value(member, prefix + name, in, out);
      } else {
        pass(in, "The event has two values for '" + prefix + name + "'.");
      }
    }
    out.writeEndObject();
  }

  private static @Nullable LogicalType memberType(LogicalType type, String name) {
    if (type instanceof RowType) {
      int field = ((RowType) type).getFieldIndex(name);
      return field < 0 ? null : ((RowType) type).getTypeAt(field);
    }
    return type.is(LogicalTypeRoot.MAP) ? type.getChildren().get(1) : new IntType();
  }

  private void value(LogicalType type, String path, JsonParser in, JsonGenerator out)
      throws IOException {
    JsonToken token = in.currentToken();
    if (token == JsonToken.VALUE_NULL) {
      out.writeNull();
    } else if (!fits(type, in)) {
      pass(
          in,
          String.format(
              "Column '%s' is %s, and the event has %s.%s",
              path, type, quote(in), TimestampErrors.adviceForNumber(type, in.getText())));
      out.writeNull();
    } else if (token.isStructStart() && type.is(LogicalTypeFamily.CHARACTER_STRING)) {
      // Flink's format would convert the nested numbers to doubles, and lose digits.
      out.writeString(text(in));
    } else if (token == JsonToken.START_OBJECT) {
      members(type, path + ".", in, out);
    } else if (token == JsonToken.START_ARRAY) {
      out.writeStartArray();
      while (in.nextToken() != JsonToken.END_ARRAY) {
        value(type.getChildren().get(0), path + "[]", in, out);
      }
      out.writeEndArray();
    } else if (token == JsonToken.VALUE_NUMBER_FLOAT
        && type.is(LogicalTypeFamily.INTEGER_NUMERIC)) {
      out.writeNumber(in.getDecimalValue().longValueExact());
    } else {
      verbatim(in, out);
    }
  }

  /** Returns false if Flink's format would give a wrong value or a misleading error. */
  private boolean fits(LogicalType type, JsonParser in) throws IOException {
    JsonToken token = in.currentToken();
    if (type.is(LogicalTypeFamily.CHARACTER_STRING)) {
      return true;
    }
    if (type.is(LogicalTypeRoot.ARRAY)) {
      return token == JsonToken.START_ARRAY;
    }
    if (!type.getChildren().isEmpty() || type.is(LogicalTypeRoot.ROW)) {
      return token == JsonToken.START_OBJECT;
    }
    return token.isScalarValue() && fits(type, in.getText().strip());
  }

  private boolean fits(LogicalType type, String text) {
    switch (type.getTypeRoot()) {
      case BOOLEAN:
      case TINYINT:
      case SMALLINT:
      case INTEGER:
      case BIGINT:
        return TextValues.parse(text, type) != null;
      case DECIMAL:
        DecimalData fitted = (DecimalData) TextValues.parse(text, type);
        boolean exact = exactNumbers && type.copy(true).equals(ANY_NUMBER);
        return fitted != null
            && (!exact || fitted.toBigDecimal().compareTo(new BigDecimal(text)) == 0);
      case TIMESTAMP_WITHOUT_TIME_ZONE:
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
        return TimestampErrors.adviceForNumber(type, text).isEmpty()
            && !TextValues.hasImpossibleDay(text, type);
      case DATE:
        return !TextValues.hasImpossibleDay(text, type);
      case TIME_WITHOUT_TIME_ZONE:
        // The format drops a time's fraction.
        return ((TimeType) type).getPrecision() == 0 || !text.matches(".*\\.0*[1-9].*");
      default:
        return true;
    }
  }

  /** Returns the JSON text of the parser's current value. */
  static String text(JsonParser in) throws IOException {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = JSON.createGenerator(text)) {
      verbatim(in, out);
    }
    return text.toString();
  }

  /** Copies a value, with its numbers as they are spelled. */
  private static void verbatim(JsonParser in, JsonGenerator out) throws IOException {
    int depth = 0;
    do {
      JsonToken token = in.currentToken();
      if (token.isNumeric()) {
        out.writeNumber(in.getText());
      } else {
        out.copyCurrentEvent(in);
      }
      depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
    } while (depth > 0 && in.nextToken() != null);
  }

  private void pass(JsonParser in, String fault) throws IOException {
    if (!lenient) {
      throw new IOException(fault);
    }
    in.skipChildren();
  }

  private static String quote(JsonParser in) throws IOException {
    if (in.currentToken().isStructStart()) {
      return in.currentToken() == JsonToken.START_OBJECT ? "an object" : "an array";
    }
    return quote(in.getText(), in.currentToken() == JsonToken.VALUE_STRING);
  }

  static String quote(String text, boolean isString) {
    String start = text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text;
    return isString ? '"' + start + '"' : start;
  }
}
