package dev.flinkpravega.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.source.read.Outages;
import dev.flinkpravega.sql.registry.RegistryOptions;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.UserCodeClassLoader;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a row that the table would not read back as it is. It reads the event to find out, so it
 * stands only after the formats that can lose something of these columns.
 */
final class ReadBack implements SerializationSchema<RowData> {
  private static final long serialVersionUID = 1L;

  /** Tells the rows that are worth reading back. */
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
      SerializationSchema<RowData> format,
      DynamicTableSink.Context context,
      TableShape shape,
      Map<String, String> tableOptions) {
    String name = shape.formatName();
    Map<String, String> options = FormatReaders.optionsOf(name, tableOptions);
    DataType fields = shape.eventFields();
    RowType row = (RowType) fields.getLogicalType();
    String wayOut = wayOut(name, options, row);
    if (wayOut == null) {
      return format;
    }
    List<Integer> all =
        IntStream.range(0, row.getFieldCount()).boxed().collect(Collectors.toList());
    DeserializationSchema<RowData> reader =
        new FormatReaders(shape, shape.format(name, options), tableOptions)
            .reader(new SourceContext(context), fields, all, List.of());
    Doubt doubt = name.equals("csv") ? csvDoubt(row, options) : (any, event) -> true;
    return new ReadBack(format, reader, shape, doubt, wayOut);
  }

  /** What to do about a refusal; null if the format holds every value of these columns. */
  private static @Nullable String wayOut(String format, Map<String, String> options, RowType row) {
    switch (format) {
      case "csv":
        return "CSV tells NULL from an empty string or array only if 'csv.null-literal' is a text"
            + " that no value has, and an array's items cannot hold its delimiter. Set the"
            + " format's options to suit the rows, or use format 'json'.";
      case "protobuf":
        return "Protobuf has no NULL for most fields, and an enum has only its own names. Give"
            + " the column a value that its field can hold, for example with COALESCE.";
      case "raw":
        return options.containsKey("charset") ? "Leave 'raw.charset' out, for UTF-8." : null;
      case "avro":
        return hasFraction(row, LogicalTypeFamily.TIMESTAMP, 3)
            ? "It keeps only milliseconds. Declare the column with precision 3."
            : null;
      default:
        boolean json =
            format.equals("json")
                || format.equals("debezium-json")
                || (format.equals(RegistryOptions.FORMAT_NAME)
                    && "json".equalsIgnoreCase(options.get(RegistryOptions.FORMAT.key())));
        return json && hasFraction(row, LogicalTypeFamily.TIME, 0)
            ? "It keeps only whole seconds of a TIME. Declare the column as TIME(0) or STRING."
            : null;
    }
  }

  private static boolean hasFraction(RowType row, LogicalTypeFamily family, int digits) {
    return LogicalTypeChecks.hasNested(
        row, type -> type.is(family) && LogicalTypeChecks.getPrecision(type) > digits);
  }

  private static Doubt csvDoubt(RowType row, Map<String, String> options) {
    if (row.getChildren().stream()
        .anyMatch(type -> type.isAnyOf(LogicalTypeRoot.ARRAY, LogicalTypeRoot.ROW))) {
      return (any, event) -> true;
    }
    CsvLines lines = new CsvLines(options);
    String literal = options.get("null-literal");
    int count = row.getFieldCount();
    return (values, event) -> {
      for (int i = 0; i < count; i++) {
        if (values.isNullAt(i)) {
          return true;
        }
      }
      return !lines.isPlain(event, count)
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
      reader.deserialize(event, new ListCollector<>(rows));
    } catch (IOException | RuntimeException e) {
      if (Outages.caused(e)) {
        ExceptionUtils.rethrow(e);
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

  /** What a format needs to make a decoder, from what a sink is given. */
  private static final class SourceContext implements DynamicTableSource.Context {
    private final DynamicTableSink.Context sink;

    SourceContext(DynamicTableSink.Context sink) {
      this.sink = sink;
    }

    @Override
    public <T> TypeInformation<T> createTypeInformation(DataType type) {
      return sink.createTypeInformation(type);
    }

    @Override
    public <T> TypeInformation<T> createTypeInformation(LogicalType type) {
      return sink.createTypeInformation(type);
    }

    @Override
    public DynamicTableSource.DataStructureConverter createDataStructureConverter(DataType type) {
      throw new UnsupportedOperationException("The formats that are read back need no converter.");
    }
  }
}
