package dev.flinkpravega.sql.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.flinkpravega.sql.registry.avro.AvroReaders;
import dev.flinkpravega.sql.registry.avro.AvroToSql;
import dev.flinkpravega.sql.registry.avro.AvroWriters;
import dev.flinkpravega.sql.registry.avro.SqlToAvro;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.util.RandomData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.junit.jupiter.api.Test;

/** Our Avro reading and writing against Avro's own. */
class AvroCodingTest {
  private static final Schema SCHEMA =
      record(
          "{'name':'s','type':['string','null']},{'name':'i','type':'int'},{'name':'b','type':'bytes'},"
              + "{'name':'f','type':{'type':'fixed','name':'F','size':3}},{'name':'x','type':'double'},"
              + "{'name':'e','type':{'type':'enum','name':'E','symbols':['A','B']}},"
              + "{'name':'t','type':{'type':'long','logicalType':'timestamp-micros'}},"
              + "{'name':'m','type':{'type':'map','values':{'type':'array','items':['null',"
              + "{'type':'record','name':'In','fields':[{'name':'y','type':'float'},{'name':'z','type':'boolean'}]}]}}},"
              + "{'name':'last','type':'long'}");
  private static final RowType ROWS = (RowType) AvroToSql.row(SCHEMA).getLogicalType();

  @Test
  void randomRecordsSurviveReadingAndWritingAndSkipping() throws IOException {
    AvroReaders.Reader onlyLast = reader("ROW<`last` BIGINT>", SCHEMA, null);
    for (Object record : new RandomData(SCHEMA, 200, 1L, true)) {
      byte[] bytes = byAvro(SCHEMA, record);
      RowData row = RegistryDecoder.readAvro(AvroReaders.of(ROWS, SCHEMA, null, "row"), bytes);

      assertThat(decodedByAvro(SCHEMA, write(ROWS, SCHEMA, row)))
          .isEqualTo(decodedByAvro(SCHEMA, bytes));
      assertThat(RegistryDecoder.readAvro(onlyLast, bytes).getLong(0)).isEqualTo(row.getLong(8));
    }
    assertThat(SqlToAvro.record(ROWS, "unused", SCHEMA)).isSameAs(SCHEMA);
  }

  @Test
  void damagedEventsAreRefusedOrReadButNeverCrash() throws IOException {
    Random random = new Random(2);
    List<AvroReaders.Reader> readers =
        List.of(AvroReaders.of(ROWS, SCHEMA, null, "row"), reader("ROW<i INT>", SCHEMA, null));
    int refused = 0;
    for (Object record : new RandomData(SCHEMA, 2000, 3L, true)) {
      Compression codec = Compression.values()[random.nextInt(3)];
      byte[] bytes = codec.compress(byAvro(SCHEMA, record));
      int from = random.nextInt(bytes.length);
      Arrays.fill(
          bytes,
          from,
          Math.min(bytes.length, from + 1 + random.nextInt(4)),
          (byte) (0xf0 + random.nextInt(16)));
      byte[] damaged = random.nextBoolean() ? bytes : Arrays.copyOf(bytes, from);
      Throwable failure =
          catchThrowable(
              () ->
                  RegistryDecoder.readAvro(
                      readers.get(random.nextInt(2)), codec.expand(damaged, 0)));
      if (failure != null) {
        assertThat(failure).isInstanceOf(IOException.class);
        refused++;
      }
    }
    assertThat(refused).isGreaterThan(1000);
  }

  @Test
  void smallEventCannotExpandWithoutLimit() throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    for (int member = 0; member < 65; member++) {
      packed.write(Compression.GZIP.compress(new byte[1 << 20]));
    }

    assertThatThrownBy(() -> Compression.GZIP.expand(packed.toByteArray(), 0))
        .hasMessageContaining("at most 64 MiB");
  }

  @Test
  void renamedFieldIsFoundByItsAlias() throws IOException {
    Schema old = record("{'name':'temp','type':'int'}");
    Schema latest = record("{'name':'celsius','type':'int','aliases':['temp']}");

    assertThat(
            RegistryDecoder.readAvro(reader("ROW<celsius INT>", old, latest), new byte[] {42})
                .getInt(0))
        .isEqualTo(21);
  }

  @Test
  void valueThatDoesNotFitItsColumnNamesIt() {
    Schema numbers = record("{'name':'n','type':'long'}");
    byte[] thousand = {(byte) 0xd0, 0x0f};

    assertThatThrownBy(
            () -> RegistryDecoder.readAvro(reader("ROW<n TINYINT>", numbers, null), thousand))
        .hasMessage("Column 'n' is TINYINT, and the event has 1000.");
    assertThatThrownBy(
            () -> RegistryDecoder.readAvro(reader("ROW<n BOOLEAN>", numbers, null), thousand))
        .hasMessage("Column 'n' is BOOLEAN, and the event has Avro long.");
    assertThatThrownBy(
            () -> RegistryDecoder.readAvro(reader("ROW<m INT NOT NULL>", numbers, null), thousand))
        .hasMessageContaining("'m' is NOT NULL");
  }

  @Test
  void decimalIsWrittenAtTheSchemasScaleOrNotAtAll() throws IOException {
    Schema money =
        record(
            "{'name':'d','type':{'type':'fixed','name':'D','size':3,'logicalType':'decimal','precision':6,'scale':2}}");
    RowType rows = type("ROW<d DECIMAL(10, 3)>");
    Function<String, RowData> row =
        text -> GenericRowData.of(DecimalData.fromBigDecimal(new BigDecimal(text), 10, 3));

    assertThat(write(rows, money, row.apply("-0.020"))).containsExactly(-1, -1, -2);
    assertThatThrownBy(() -> write(rows, money, row.apply("0.001")))
        .hasMessageContaining("more digits");
  }

  @Test
  void anotherProgramsSchemaKeepsItsRequiredFieldsAndWhatItsValuesMean() {
    Schema theirs =
        record(
            "{'name':'t','type':{'type':'long','logicalType':'timestamp-millis'}},"
                + "{'name':'d','type':{'type':'bytes','logicalType':'decimal','precision':4}}");
    Function<String, Throwable> refusal =
        columns -> catchThrowable(() -> SqlToAvro.record(type(columns), "R", theirs));

    assertThat(refusal.apply("ROW<t TIMESTAMP(3)>")).hasMessageContaining("requires field 'd'");
    assertThat(refusal.apply("ROW<t DATE, d DECIMAL(4)>"))
        .hasMessageContaining("'t' is DATE, and the group's latest schema has Avro timestamp-");
    assertThat(refusal.apply("ROW<t TIMESTAMP(3), d BYTES>")).hasMessageContaining("Avro decimal");
    RowType finer = type("ROW<t TIMESTAMP(6), d DECIMAL(6, 2)>");
    assertThat(SqlToAvro.record(finer, "R", theirs)).isSameAs(theirs);
    RowData micros = GenericRowData.of(TimestampData.fromEpochMillis(1, 1000), null);
    assertThatThrownBy(() -> write(finer, theirs, micros)).hasMessageContaining("cannot hold");
    assertThatThrownBy(
            () -> RegistryDecoder.readAvro(reader("ROW<t DATE>", theirs, null), new byte[2]))
        .hasMessage("Column 't' is DATE, and the event has Avro timestamp-millis.");

    Schema ids = record("{'name':'u','type':{'type':'string','logicalType':'uuid'}}");
    RowData word = GenericRowData.of(StringData.fromString("word"));
    assertThatThrownBy(() -> write(type("ROW<u STRING>"), ids, word))
        .hasMessageContaining("must be a UUID");
  }

  @Test
  void anotherProgramsJsonSchemaKeepsItsRequiredFieldsAndTypes() {
    String theirs =
        json(
            "{'type':'object', 'required':['a'], 'properties':{'a':{'type':'number'},"
                + "'r':{'type':'object','properties':{'b':{'type':'string','required':true}}}}}");
    Function<String, String> extended = columns -> JsonSchemas.extend(type(columns), theirs, false);

    assertThat(extended.apply("ROW<a INT>")).isEqualTo(theirs);
    assertThat(extended.apply("ROW<a INT, r ROW<b STRING, c INT>>")).contains("\"c\"");
    assertThatThrownBy(() -> extended.apply("ROW<z INT>")).hasMessageContaining("field 'a'");
    assertThatThrownBy(() -> extended.apply("ROW<a INT, r ROW<c INT>>"))
        .hasMessageContaining("field 'b'");
    assertThatThrownBy(() -> extended.apply("ROW<a STRING>")).hasMessageContaining("JSON number");
  }

  @Test
  void jsonSchemaWithReferencesAndUnknownsGetsColumns() {
    String schema =
        "{'type':'object','id':'urn:top','properties':{'a':{'type':'object','id':'urn:a','properties':{'n':{'type':['integer','null']}}},"
            + "'b':{'type':'object','$ref':'urn:a'},'self':{'$ref':'#'},'any':{'type':'any'},"
            + "'m':{'type':'object','additionalProperties':{'type':'boolean'}}}}";

    assertThat(JsonSchemas.row(json(schema)).toString())
        .isEqualTo(
            "ROW<`a` ROW<`n` BIGINT>, `b` ROW<`n` BIGINT>, `self` STRING, `any` STRING, `m` MAP<STRING, BOOLEAN>>");
  }

  private static Schema record(String fields) {
    return new Schema.Parser()
        .parse(json("{'type':'record','name':'R','fields':[" + fields + "]}"));
  }

  private static RowType type(String text) {
    return (RowType) LogicalTypeParser.parse(text, AvroCodingTest.class.getClassLoader());
  }

  private static AvroReaders.Reader reader(String type, Schema written, Schema latest) {
    return AvroReaders.of(type(type), written, latest, "row");
  }

  private static byte[] write(RowType rows, Schema schema, RowData row) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    AvroWriters.record(rows, schema)
        .write(row, EncoderFactory.get().directBinaryEncoder(bytes, null));
    return bytes.toByteArray();
  }

  /** In blocks that state their size, which is the rarer of Avro's two forms. */
  private static byte[] byAvro(Schema schema, Object record) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    BinaryEncoder out =
        new EncoderFactory().configureBlockSize(64).blockingBinaryEncoder(bytes, null);
    new GenericDatumWriter<>(schema).write(record, out);
    out.flush();
    return bytes.toByteArray();
  }

  private static Object decodedByAvro(Schema schema, byte[] bytes) throws IOException {
    return new GenericDatumReader<>(schema)
        .read(null, DecoderFactory.get().binaryDecoder(bytes, null));
  }

  private static String json(String singleQuoted) {
    return singleQuoted.replace('\'', '"');
  }
}
