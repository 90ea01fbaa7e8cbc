package dev.flinkpravega.sql.arrow;

import com.google.common.collect.Sets;
import dev.flinkpravega.arrow.Compression;
import dev.flinkpravega.arrow.Field;
import dev.flinkpravega.arrow.Packing;
import dev.flinkpravega.client.write.Packer;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sink.ColumnFormat;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;

/** The format {@code pravega-arrow} of one table. */
@Internal
public final class ArrowFormat {
  /** The prefix of the options of format {@code json}, which apply to the table's JSON events. */
  public static final String JSON_PREFIX = "json.";

  private final TableShape shape;
  private final Compression compression;
  private final Map<String, String> jsonOptions = new HashMap<>();

  public ArrowFormat(TableShape shape, Map<String, String> tableOptions) {
    this.shape = shape;
    compression =
        new OptionReader(Configuration.fromMap(tableOptions))
            .constant(ArrowFormatFactory.TABLE_COMPRESSION, Compression.class);
    Set<String> known = shape.optionsOfFormat(KnownFormat.JSON.identifier());
    tableOptions.forEach(
        (key, value) -> {
          if (key.startsWith(JSON_PREFIX)) {
            jsonOptions.put(key.substring(JSON_PREFIX.length()), value);
          }
        });
    Set<String> unknown = Sets.difference(jsonOptions.keySet(), known);
    if (!unknown.isEmpty()) {
      throw OptionReader.refusal(
          "'%s%s' is not an option of format 'json', which has: %s.",
          JSON_PREFIX, unknown.iterator().next(), String.join(", ", known));
    }
  }

  /** Returns a decoder that reads these fields of an event. */
  public DeserializationSchema<RowData> decoder(DataType fields) {
    RowType row = (RowType) fields.getLogicalType();
    Field unused = ArrowTypes.schemaOf(row);
    return new ArrowDecoder(
        row, shape, jsonOptions, TableInternals.decodingContext().createTypeInformation(fields));
  }

  /**
   * Returns an encoder of rows for the {@link #packing}. A row that Arrow cannot hold becomes a
   * complete JSON event.
   */
  public SerializationSchema<RowData> encoder(DataType fields) {
    RowType row = (RowType) fields.getLogicalType();
    Field unused = ArrowTypes.schemaOf(row);
    return new ArrowEncoder(row, shape.primaryKey(), new JsonEvents(row, shape, jsonOptions));
  }

  public Packing packing() {
    return new Packing(ArrowTypes.schemaOf(eventRow()), compression);
  }

  private RowType eventRow() {
    return (RowType) shape.eventFields().getLogicalType();
  }

  /** Returns the packing settings for a sink that uses the {@link #encoder}. */
  public ColumnFormat columns() {
    return new Columns(packing(), new JsonEvents(eventRow(), shape, jsonOptions));
  }

  private static final class Columns implements ColumnFormat {
    private static final long serialVersionUID = 1L;

    private final Packing packing;
    private final JsonEvents json;

    Columns(Packing packing, JsonEvents json) {
      this.packing = packing;
      this.json = json;
    }

    @Override
    public Packing packing() {
      return packing;
    }

    @Override
    public Packer.SingleEvents openSingleEvents() {
      return json.open();
    }
  }
}
