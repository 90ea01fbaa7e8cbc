package dev.flinkpravega.sql.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.sql.Mutations;
import dev.flinkpravega.sql.PravegaTableFactory;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.conversion.DataStructureConverter;
import org.apache.flink.table.data.conversion.DataStructureConverters;
import org.apache.flink.table.factories.DeserializationFormatFactory;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Whatever an event holds, the text formats soon give rows that Flink can use, or an error that
 * {@code scan.on-decode-error} takes for the event's. {@code -Dmutations.seed} and {@code
 * -Dmutations.count} look further.
 */
class DamagedTextTest {
  private static final long SEED = Long.getLong("mutations.seed", 1);
  private static final int COUNT = Integer.getInteger("mutations.count", 5000);

  private static final List<Column> COLUMNS =
      List.of(
          Column.physical("k", DataTypes.INT().notNull()),
          Column.physical("s", DataTypes.STRING()),
          Column.physical("b", DataTypes.BOOLEAN()),
          Column.physical("i", DataTypes.TINYINT()),
          Column.physical("l", DataTypes.BIGINT()),
          Column.physical("f", DataTypes.FLOAT()),
          Column.physical("x", DataTypes.DOUBLE()),
          Column.physical("d", DataTypes.DECIMAL(10, 2)),
          Column.physical("w", DataTypes.DECIMAL(38, 18)),
          Column.physical("y", DataTypes.BYTES()),
          Column.physical("day", DataTypes.DATE()),
          Column.physical("t", DataTypes.TIME(0)),
          Column.physical("ts", DataTypes.TIMESTAMP(3)),
          Column.physical("z", DataTypes.TIMESTAMP_LTZ(6)),
          Column.physical("a", DataTypes.ARRAY(DataTypes.DECIMAL(4, 1).notNull())),
          Column.physical(
              "r",
              DataTypes.ROW(
                  DataTypes.FIELD("n", DataTypes.INT()), DataTypes.FIELD("u", DataTypes.DATE()))),
          Column.physical("m", DataTypes.MAP(DataTypes.STRING(), DataTypes.INT())));

  private static final String ROW =
      "{'k':1,'s':'é\\n\\u00e9','b':true,'i':-7,'l':5000000000,'f':0.1,'x':2.5e3,'d':12.34,'w':0.5,"
          + "'y':'AQID','day':'2026-02-28','t':'23:59:59','ts':'2026-01-31 23:59:59.123',"
          + "'z':'2026-01-31 23:59:59.123456Z','a':[1.5,2],'r':{'n':3,'u':'2020-01-01'},"
          + "'m':{'p':1,'q':null},'other':[{'deep':[]}]}";
  private static final String LINE =
      "1,\"a \"\"b\"\"\nc\",true,-7,5000000000,0.1,2.5e3,12.34,0.5,AQID,2026-02-28,23:59:59,"
          + "2026-01-31 23:59:59.123,2026-01-31 23:59:59.123456Z,1.5;2,3;2020-01-01";
  private static final String DESCRIBED =
      "{'schema':{'type':'struct','fields':[{'field':'after','type':'struct','fields':["
          + "{'field':'d','type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}},"
          + "{'field':'ts','type':'int64','name':'io.debezium.time.MicroTimestamp'},"
          + "{'field':'t','type':'int32','name':'io.debezium.time.Time'},"
          + "{'field':'day','type':'int32','name':'io.debezium.time.Date'},"
          + "{'field':'a','type':'array','items':{'type':'string'}}]}]},"
          + "'payload':{'op':'c','ts_ms':1,'source':{'connector':'postgresql','ts_ms':2,'db':'d'},"
          + "'after':{'k':1,'d':'BNI=','w':{'scale':1,'value':'BQ=='},'ts':1700000000000000,'t':1000,'day':20000,'a':['1.5']}}}";

  private static final List<String> WORDS =
      List.of(
          "",
          " ",
          "\"",
          "\"\"",
          "\\",
          ",",
          ";",
          ":",
          "#",
          "\n",
          "\r",
          "\0",
          "\uFEFF",
          "{",
          "}",
          "[",
          "]",
          "{}",
          "[]",
          "[[1]]",
          "[null]",
          "{\"k\":{}}",
          "null",
          "true",
          "NaN",
          "\"NaN\"",
          "-",
          "-0",
          "1.",
          "1e",
          "1.5",
          "128",
          "2147483648",
          "-2147483648",
          "9223372036854775807",
          "-9223372036854775808",
          "1e999",
          "1e999999999",
          "1e-999999999",
          "0e999999999",
          "1e99999999999",
          "\"1e999999999\"",
          "9".repeat(120),
          "9".repeat(1200),
          "[".repeat(70) + "]".repeat(70),
          "[".repeat(1100),
          "\"\\ud800\"",
          "\\u0000",
          "\\u12",
          "\"A===\"",
          "\"AA==\"",
          "\"====\"",
          "AAA=",
          "A===",
          "2026-02-30",
          "0000-00-00",
          "+999999999-12-31",
          "24:00:00",
          "23:59:60",
          "23:59:59.999999999",
          "+999999999-12-31 23:59:59",
          "-999999999-01-01 00:00:00Z",
          "2026-01-31 23:59:59.123456789",
          "2026-01-31T23:59:59+18:00",
          "\"__debezium_unavailable_value\"",
          "\"k\"",
          "\"op\"",
          "\"payload\"");

  /** Each is a format, then any of its options that are set to true, and "keyed" for a key. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "json",
        "json keyed fail-on-missing-field",
        "json ignore-parse-errors",
        "csv",
        "csv allow-comments",
        "csv ignore-parse-errors",
        "debezium-json",
        "debezium-json keyed ignore-parse-errors",
        "canal-json",
        "canal-json keyed ignore-parse-errors",
        "maxwell-json keyed",
        "ogg-json"
      })
  void damagedEventGivesRowsOrADecodeError(String definition) throws Exception {
    Reading table = new Reading(definition);
    List<byte[]> samples = samples(table.format);
    for (byte[] sample : samples) {
      assertThat(table.rows(sample)).as(new String(sample, UTF_8)).isPositive();
    }
    int[] withRows = {0};

    new Mutations(SEED, samples, WORDS)
        .feed(COUNT, event -> withRows[0] += table.rowsUnlessRefused(event) > 0 ? 1 : 0);

    assertThat(withRows[0])
        .as("damaged events that still had rows")
        .isBetween(COUNT / 50, COUNT - 1);
  }

  /** Parsing a number takes time by the square of its length. */
  @ParameterizedTest
  @ValueSource(strings = {"json", "csv", "debezium-json", "canal-json"})
  void valueOfMegabytesIsSoonReadOrRefused(String format) throws Exception {
    Reading table = new Reading(format);
    String digits = "1234".repeat(500_000);
    int replaced = 0;
    for (byte[] sample : samples(format)) {
      String text = new String(sample, UTF_8);
      for (String value : List.of("5000000000", "2.5e3", "12.34", "\"BNI=\"", "\"BQ==\"")) {
        if (text.contains(value)) {
          byte[] event = text.replace(value, '"' + digits + '"').getBytes(UTF_8);
          assertTimeoutPreemptively(
              Duration.ofSeconds(10), () -> table.rowsUnlessRefused(event), value);
          replaced++;
        }
      }
    }
    assertThat(replaced).isGreaterThan(2);
  }

  /** The days of LocalDate.MAX overflow an int, and its milliseconds a long. */
  @ParameterizedTest
  @ValueSource(strings = {"json", "csv", "maxwell-json"})
  void dayThatTheTypeLacksIsRefused(String format) throws Exception {
    Reading table = new Reading(format);
    String sample = new String(samples(format).get(0), UTF_8);
    List<String> read = new ArrayList<>();
    for (String day :
        List.of("+999999999-12-31", "-999999999-01-01", "+584556075-01-01", "2026-02-30")) {
      for (String time :
          List.of("2026-02-28", "2026-01-31 23:59:59.123", "2026-01-31 23:59:59.123456Z")) {
        String far = day + time.substring("2026-01-31".length());
        String event = sample.replaceFirst(time, far);
        if (table.rowsUnlessRefused(event.getBytes(UTF_8)) > 0) {
          read.add(far);
        }
      }
    }
    assertThat(read).isEmpty();
    assertThat(table.rows(sample.replace("2026-01", "+102026-01").getBytes(UTF_8))).isPositive();
  }

  private static List<byte[]> samples(String format) {
    return texts(format).stream()
        .map(text -> text.replace("ROW", ROW).replace('\'', '"').getBytes(UTF_8))
        .collect(Collectors.toList());
  }

  private static List<String> texts(String format) {
    switch (format) {
      case "json":
        return List.of("ROW", "[ROW,\nROW]");
      case "csv":
        return List.of(
            LINE.replace("\n", ""), "k,s,b,i,l,f,x,d,w,y,day,t,ts,z,a,r\r\n" + LINE + "\n" + LINE);
      case "debezium-json":
        return List.of(
            DESCRIBED,
            "{'op':'u','before':ROW,'after':ROW}",
            "[{'op':'d','before':ROW,'ts_ms':5}]");
      case "canal-json":
        return List.of(
            "{'type':'INSERT','data':[ROW],'sqlType':{'k':4},'pkNames':['k'],'es':1,'ts':2}",
            "{'type':'UPDATE','data':[ROW],'old':[{'d':'1.5'}],'database':'d'}");
      case "maxwell-json":
        return List.of(
            "{'type':'update','data':ROW,'old':{'k':2},'ts':1,'primary_key_columns':['k']}",
            "{'type':'delete','data':ROW}");
      default:
        return List.of(
            "{'op_type':'U','before':ROW,'after':{'k':1,'i':2},'op_ts':'2026-01-31 23:59:59.000000'}",
            "{'op_type':'I','after':ROW,'primary_keys':['k'],'current_ts':'2026-01-31T23:59:59.1'}");
    }
  }

  /** A table's decoder, of all its columns and of the format's metadata. */
  private static final class Reading {
    final String format;
    private final EventDecoder<RowData> decoder;
    private final RowDataSerializer serializer;
    private final DataStructureConverter<Object, Object> converter;

    Reading(String definition) throws Exception {
      List<String> words = new ArrayList<>(List.of(definition.split(" ")));
      format = words.remove(0);
      boolean keyed = words.remove("keyed");
      Map<String, String> options = new HashMap<>(Map.of("format", format));
      words.forEach(word -> options.put(format + "." + word, "true"));
      // CSV has no maps.
      List<Column> columns = COLUMNS.subList(0, COLUMNS.size() - (format.equals("csv") ? 1 : 0));
      TableDecoding decoding =
          decoding(
              new ResolvedSchema(
                  columns,
                  List.of(),
                  keyed ? UniqueConstraint.primaryKey("key", List.of("k")) : null),
              options);
      List<Integer> all = IntStream.range(0, columns.size()).boxed().collect(Collectors.toList());
      List<String> metadata =
          decoding.metadata().keySet().stream()
              .filter(key -> key.startsWith("value."))
              .sorted()
              .collect(Collectors.toList());
      decoder = decoding.decoder(all, metadata);
      decoder.open(null);
      DataType type = decoding.rowType(all, metadata);
      serializer = new RowDataSerializer((RowType) type.getLogicalType());
      converter = DataStructureConverters.getConverter(type);
      converter.open(getClass().getClassLoader());
    }

    private TableDecoding decoding(ResolvedSchema schema, Map<String, String> options) {
      CatalogTable table =
          CatalogTable.newBuilder()
              .schema(Schema.newBuilder().fromResolvedSchema(schema).build())
              .options(options)
              .build();
      DynamicTableFactory.Context context =
          new FactoryUtil.DefaultDynamicTableContext(
              ObjectIdentifier.of("c", "d", "t"),
              new ResolvedCatalogTable(table, schema),
              Map.of(),
              new Configuration(),
              getClass().getClassLoader(),
              false);
      DecodingFormat<DeserializationSchema<RowData>> decoding =
          FactoryUtil.createTableFactoryHelper(new PravegaTableFactory(), context)
              .discoverDecodingFormat(DeserializationFormatFactory.class, FactoryUtil.FORMAT);
      return new TableDecoding(
          new TableShape(context, Configuration.fromMap(options), decoding), decoding, options);
    }

    int rowsUnlessRefused(byte[] event) throws Exception {
      try {
        return rows(event);
      } catch (IOException refusal) {
        if (Outages.caused(refusal)) {
          throw refusal;
        }
        return 0;
      }
    }

    /** Uses each row as a shuffle and a client would, where no failure is a decode error. */
    int rows(byte[] event) throws Exception {
      List<RowData> rows = new ArrayList<>();
      decoder.decode(
          new Event(new SegmentId(StreamName.of("d", "t"), 0), 0, event),
          new ListCollector<>(rows));
      for (RowData row : rows) {
        converter.toExternal(serializer.toBinaryRow(serializer.copy(row)));
      }
      return rows.size();
    }
  }
}
