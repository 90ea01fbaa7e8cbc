package dev.flinkpravega.sql.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Throwables;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.RecordsReader;
import dev.flinkpravega.sql.schema.RowValues;
import dev.flinkpravega.sql.schema.TableShape;
import dev.flinkpravega.sql.schema.TextValues;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.DeserializationSchema.InitializationContext;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Reads every line of a CSV event with Flink's format, and fixes that format's errors. The format
 * cannot read the empty value that it writes for NULL. It also turns "yes" into false, too large a
 * decimal into NULL, and February 30 into a day in March, so this class has it read those types as
 * text and parses them itself.
 */
final class CsvReader extends RecordsReader {
  private static final long serialVersionUID = 1L;
  private static final String NULL_LITERAL = "null-literal";
  private static final byte[] ONE_EMPTY_VALUE = "\n".getBytes(UTF_8);

  /** Matches a line that may be a header: it has letters, and no word starts with a digit. */
  private static final Pattern NAMES =
      Pattern.compile("(?:[^\\p{L}\\d]*+\\p{L}[\\p{L}\\d_]*+)++\\W*+");

  private static final DateTimeFormatter DATE =
      DateTimeFormatter.ofPattern("u-M-d").withResolverStyle(ResolverStyle.STRICT);

  private static final DateTimeFormatter TIMESTAMP =
      new DateTimeFormatterBuilder()
          .append(DateTimeFormatter.ISO_LOCAL_DATE)
          .appendPattern(" HH:mm:ss")
          .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
          .toFormatter(Locale.ROOT);
  private static final DateTimeFormatter TIMESTAMP_IN_UTC =
      new DateTimeFormatterBuilder().append(TIMESTAMP).appendLiteral('Z').toFormatter(Locale.ROOT);

  private final RowType row;
  private final CsvLines lines;
  private final CsvHeader header;
  private final boolean emptyIsNull;
  private final boolean lenient;
  private final @Nullable CsvRowItems rowItems;

  private CsvReader(
      DeserializationSchema<RowData> format,
      RowType row,
      Map<String, String> options,
      @Nullable CsvRowItems rowItems) {
    super(format);
    this.rowItems = rowItems;
    this.row = row;
    lines = new CsvLines(options);
    header = new CsvHeader(row, lines);
    lenient = isLenient(options);
    emptyIsNull = emptyIsNull(options);
  }

  static CsvReader of(
      DynamicTableSource.Context context,
      TableShape shape,
      DataType fields,
      Map<String, String> options) {
    Map<String, String> mended = new HashMap<>(options);
    if (emptyIsNull(options)) {
      mended.put(NULL_LITERAL, "");
    }
    Function<DataType, DeserializationSchema<RowData>> csv =
        type ->
            shape.format(KnownFormat.CSV.identifier(), mended).createRuntimeDecoder(context, type);
    return new CsvReader(
        csv.apply(asked(fields)),
        (RowType) fields.getLogicalType(),
        options,
        isLenient(options) ? null : CsvRowItems.of(fields, csv));
  }

  @Override
  public void open(InitializationContext context) throws Exception {
    super.open(context);
    if (rowItems != null) {
      rowItems.open(context);
    }
  }

  private static boolean isLenient(Map<String, String> options) {
    return Boolean.parseBoolean(options.get("ignore-parse-errors"));
  }

  /**
   * Whether this class must read an empty value as NULL. With 'ignore-parse-errors' the format does
   * so itself, and also gives NULL for the strings that a short line lacks.
   */
  private static boolean emptyIsNull(Map<String, String> options) {
    return !options.containsKey(NULL_LITERAL) && !isLenient(options);
  }

  private static DataType asked(DataType type) {
    switch (type.getLogicalType().getTypeRoot()) {
      case BOOLEAN:
      case DECIMAL:
      case DATE:
      case TIMESTAMP_WITHOUT_TIME_ZONE:
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
        return DataTypes.STRING();
      case ARRAY:
        return DataTypes.ARRAY(asked(type.getChildren().get(0)));
      case ROW:
        return DataTypes.ROW(
            DataType.getFields(type).stream()
                .map(field -> DataTypes.FIELD(field.getName(), asked(field.getDataType())))
                .collect(Collectors.toList()));
      default:
        return type;
    }
  }

  @Override
  public void deserialize(byte[] event, Collector<RowData> out) throws IOException {
    if (CsvLines.isOneLine(event)) {
      read(event, out);
      return;
    }
    for (byte[] line : lines.split(event)) {
      if (line.length > 0 || row.getFieldCount() == 1) {
        read(line, out);
      }
    }
  }

  private void read(byte[] line, Collector<RowData> out) throws IOException {
    if (header.matches(line)) {
      return;
    }
    try {
      readRow(line, out);
    } catch (IOException e) {
      String text = new String(line, UTF_8).strip();
      if (Outages.caused(e) || !NAMES.matcher(text).matches()) {
        throw e;
      }
      // The cause is left out, because clients show only the innermost message.
      throw new IOException(
          String.format(
              "The line '%.100s' is no row of the table: %s. If it is a CSV header, give the"
                  + " columns its names, in its order, and it will be skipped. The columns are"
                  + " now: %s.",
              text,
              String.valueOf(Throwables.getRootCause(e).getMessage()).replaceAll("\\.$", ""),
              String.join(", ", row.getFieldNames())));
    }
  }

  private void readRow(byte[] line, Collector<RowData> out) throws IOException {
    RowData values =
        format.deserialize(line.length == 0 && row.getFieldCount() == 1 ? ONE_EMPTY_VALUE : line);
    if (values != null) {
      if (rowItems != null && line.length > 0) {
        rowItems.check(line);
      }
      mendFields((GenericRowData) values, row);
      out.collect(values);
    }
  }

  private void mendFields(GenericRowData values, RowType type) throws IOException {
    for (int i = 0; i < values.getArity(); i++) {
      RowType.RowField field = type.getFields().get(i);
      values.setField(i, mended(values.getField(i), field.getType(), field.getName()));
    }
  }

  private @Nullable Object mended(@Nullable Object value, LogicalType type, String column)
      throws IOException {
    if (value == null) {
      return emptyIsNull ? empty(type) : null;
    }
    switch (type.getTypeRoot()) {
      case BOOLEAN:
      case DECIMAL:
      case DATE:
      case TIMESTAMP_WITHOUT_TIME_ZONE:
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
        Object parsed = parsed(value.toString().strip(), type);
        if (parsed == null && !lenient) {
          throw new IOException(
              String.format("Column '%s' is %s, and the event has '%.50s'.", column, type, value));
        }
        return parsed;
      case ARRAY:
        LogicalType itemType = type.getChildren().get(0);
        Object[] given = ((GenericArrayData) value).toObjectArray();
        Object[] items = RowValues.newArray(itemType, given.length);
        for (int i = 0; i < items.length; i++) {
          items[i] = mended(given[i], itemType, column);
        }
        return new GenericArrayData(items);
      case ROW:
        mendFields((GenericRowData) value, (RowType) type);
        return value;
      default:
        return value;
    }
  }

  /** Returns the type's empty string, array or bytes, or null if it has no empty value. */
  private static @Nullable Object empty(LogicalType type) {
    if (type.is(LogicalTypeFamily.CHARACTER_STRING)) {
      return StringData.fromString("");
    }
    if (type.is(LogicalTypeRoot.ARRAY)) {
      return new GenericArrayData(RowValues.newArray(type.getChildren().get(0), 0));
    }
    return type.is(LogicalTypeFamily.BINARY_STRING) ? new byte[0] : null;
  }

  /** Parses the text, or returns null if it is not a value of the type. */
  private static @Nullable Object parsed(String text, LogicalType type) {
    if (!type.is(LogicalTypeFamily.DATETIME)) {
      return TextValues.parse(text, type);
    }
    try {
      if (type.is(LogicalTypeRoot.DATE)) {
        return Math.toIntExact(LocalDate.parse(text, DATE).toEpochDay());
      }
      boolean inUtc = type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);
      return TextValues.hasImpossibleDay(text, type)
          ? null
          : TimestampData.fromLocalDateTime(
              LocalDateTime.parse(text, inUtc ? TIMESTAMP_IN_UTC : TIMESTAMP));
    } catch (ArithmeticException | DateTimeException e) {
      return null;
    }
  }
}
