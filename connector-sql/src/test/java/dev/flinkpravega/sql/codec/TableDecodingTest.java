package dev.flinkpravega.sql.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.formats.json.JsonFormatFactory;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;

class TableDecodingTest {
  @Test
  void aDefinitionIsEnoughToDecodeAnEvent() throws Exception {
    ResolvedSchema schema =
        new ResolvedSchema(
            List.of(
                Column.physical("k", DataTypes.INT().notNull()),
                Column.physical("v", DataTypes.STRING())),
            List.of(),
            UniqueConstraint.primaryKey("key", List.of("k")));
    Map<String, String> options = Map.of("format", "json");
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
    DecodingFormat<DeserializationSchema<RowData>> format =
        new JsonFormatFactory().createDecodingFormat(context, new Configuration());
    TableShape shape = new TableShape(context, Configuration.fromMap(options), format);
    EventDecoder<RowData> decoder =
        new TableDecoding(shape, format, options).decoder(List.of(1, 0), List.of("offset"));
    decoder.open(null);

    List<RowData> rows = new ArrayList<>();
    byte[] event = "{\"k\":7,\"v\":\"a\",\"__deleted\":true}".getBytes(UTF_8);
    decoder.decode(
        new Event(new SegmentId(StreamName.of("d", "t"), 0), 16, event), new ListCollector<>(rows));

    assertThat(rows)
        .containsExactly(GenericRowData.ofKind(RowKind.DELETE, StringData.fromString("a"), 7, 16L));
  }
}
