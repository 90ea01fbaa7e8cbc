package dev.flinkpravega.sql.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.sql.registry.RegistryOptions;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.RowValues;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.DeserializationSchema.InitializationContext;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.UserCodeClassLoader;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a row that would not be read back unchanged. It decodes the event to find out, so it
 * wraps only the formats that can lose data of the table's column types.
 */
final class ReadBack implements SerializationSchema<RowData> {
  private static final long serialVersionUID = 1L;

  /** Selects the rows that the format may have changed, which are then read back. */
  private interface Doubt extends Serializable {
    boolean about(RowData row, byte[] event);
  }

  private final SerializationSchema<RowData> format;
  private final DeserializationSchema<RowData> reader;
  private final RowType fields;
  private final Doubt doubt;
  private final String name;
  private final String wayOut;

  private ReadBack(
      SerializationSchema<RowData> format,
      DeserializationSchema<RowData> reader,
      TableShape shape,
      Doubt doubt,
      String wayOut) {
    this.format = format;
    this.reader = reader;
    this.doubt = doubt;
    this.wayOut = wayOut;
    fields = (RowType) shape.eventFields().getLogicalType();
    name = shape.formatName();
  }

  /** Returns the format itself if it is not known to lose anything. */
  static SerializationSchema<RowData> after(
      SerializationSchema<RowData> format, TableShape shape, Map<String, String> tableOptions) {

    String name = shape.formatName();
    Map<String, String> options = FormatReaders.optionsOf(name, tableOptions);
    DataType fields = shape.eventFields();
    RowType row = (RowType) fields.getLogicalType();
    String wayOut = wayOut(shape.knownFormat(), options, row);
    if (wayOut == null) {
      return format;
    }
    List<Integer> all =
        IntStream.range(0, row.getFieldCount()).boxed().collect(Collectors.toList());
    DeserializationSchema<RowData> reader =
        new FormatReaders(shape, shape.format(name, options), tableOptions)
            .reader(TableInternals.decodingContext(), fields, all, List.of());
    Doubt doubt =
        shape.knownFormat() == KnownFormat.CSV ? csvDoubt(row, options) : (any, event) -> true;
    return new ReadBack(format, reader, shape, doubt, wayOut);
  }

  /**
   * Returns the advice for an error message, or null if the format holds every value of these
   * columns.
   */
  private static @Nullable String wayOut(
      KnownFormat format, Map<String, String> options, RowType row) {
    switch (format) {
      case CSV:
        return "CSV distinguishes NULL from an empty string or array only if"
            + " 'csv.null-literal' is a text that no value has. An array's items"
            + " cannot hold the array delimiter. A row whose values are the column"
            + " names is a header. Set the format's options to suit the rows, or use"
            + " format 'json'.";
      case PROTOBUF:
        return "Protobuf has no NULL for most fields, and an enum accepts only its declared"
            + " names. Give the column a value that its field can hold, for example"
            + " with COALESCE.";
      case RAW:
        return options.containsKey("charset") ? "Leave 'raw.charset' out, for UTF-8." : null;
      case AVRO:
        return hasFraction(row, LogicalTypeFamily.TIMESTAMP, 3)
            ? "It keeps only milliseconds. Declare the column with precision 3."
            : null;
      default:
        boolean json =
            format == KnownFormat.JSON
                || format.isChangeCapture()
                || (format == KnownFormat.REGISTRY
                    && "json".equalsIgnoreCase(options.get(RegistryOptions.FORMAT.key())));
        return json && hasFraction(row, LogicalTypeFamily.TIME, 0)
            ? "It keeps only whole seconds of a TIME. Declare the column as TIME(0) or STRING."
            : null;
    }
  }

  private static boolean hasFraction(RowType row, LogicalTypeFamily family, int digits) {
    return TableInternals.hasNested(
        row, type -> type.is(family) && TableInternals.getPrecision(type) > digits);
  }

  private static Doubt csvDoubt(RowType row, Map<String, String> options) {
    if (row.getChildren().stream()
        .anyMatch(type -> type.isAnyOf(LogicalTypeRoot.ARRAY, LogicalTypeRoot.ROW))) {
      return (any, event) -> true;
    }
    CsvLines lines = new CsvLines(options);
    CsvHeader header = new CsvHeader(row, lines);
    String literal = options.get("null-literal");
    int count = row.getFieldCount();
    return (values, event) -> {
      for (int i = 0; i < count; i++) {
        if (values.isNullAt(i)) {
          return true;
        }
      }
      return !lines.isPlain(event, count)
          || header.beginsWithAName(event)
          || (literal != null && new String(event, UTF_8).contains(literal));
    };
  }

  @Override
  public void open(InitializationContext context) throws Exception {
    format.open(context);
    reader.open(
        new DeserializationSchema.InitializationContext() {
          @Override
          public MetricGroup getMetricGroup() {
            return context.getMetricGroup();
          }

          @Override
          public UserCodeClassLoader getUserCodeClassLoader() {
            return context.getUserCodeClassLoader();
          }
        });
  }

  @Override
  public byte @Nullable [] serialize(RowData row) {
    byte[] event = format.serialize(row);
    if (event != null && doubt.about(row, event)) {
      compare(row, read(event));
    }
    return event;
  }

  private RowData read(byte[] event) {
    List<RowData> rows = new ArrayList<>(1);
    try {
      reader.deserialize(event, FlinkInternals.collectingInto(rows));
    } catch (IOException | RuntimeException e) {
      if (Outages.caused(e)) {
        Causes.rethrow(e);
      }
      throw refusal("a row", "it would be a decode error", e);
    }
    rows.removeIf(Objects::isNull);
    if (rows.size() != 1) {
      throw refusal("a row", "it would read as " + rows.size() + " rows", null);
    }
    return rows.get(0);
  }

  private void compare(RowData written, RowData read) {
    for (int i = 0; i < fields.getFieldCount(); i++) {
      Object given = RowValues.comparable(written, i, fields.getTypeAt(i));
      Object back = RowValues.comparable(read, i, fields.getTypeAt(i));
      if (!Objects.equals(given, back)) {
        throw refusal(
            (given == null ? "NULL in" : "a value of")
                + " column '"
                + fields.getFieldNames().get(i)
                + "'",
            "it would read as " + (back == null ? "NULL" : "another value"),
            null);
      }
    }
  }

  private UnrecoverableException refusal(String what, String why, @Nullable Throwable cause) {
    return new UnrecoverableException(
        String.format("Format '%s' cannot write %s: %s. %s", name, what, why, wayOut), cause);
  }
}
