package dev.flinkpravega.sql.registry;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.sql.registry.avro.AvroWriters;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Registers the rows' schema when it is opened, and writes events that name it. */
final class RegistryEncoder implements SerializationSchema<RowData> {
  private static final long serialVersionUID = 1L;

  private final RegistryGroup group;
  private final RowType rows;
  private final Compression compression;
  private final @Nullable SerializationSchema<RowData> json;
  private transient @Nullable Body body;
  private transient int encodingId;

  /** Writes Avro unless {@code json} is given. */
  RegistryEncoder(
      RegistryGroup group,
      RowType rows,
      Compression compression,
      @Nullable SerializationSchema<RowData> json) {
    this.group = group;
    this.rows = rows;
    this.compression = compression;
    this.json = json;
  }

  @Override
  public void open(InitializationContext context) throws Exception {
    SchemaFormat format = json == null ? SchemaFormat.AVRO : SchemaFormat.JSON;
    SchemaDraft draft = group.draft(format, rows);
    if (json == null) {
      body = avro(draft);
    } else {
      json.open(context);
      body = json::serialize;
    }
    encodingId = group.encodingId(group.register(draft), compression);
  }

  /** Builds the Avro writer from the draft's text, because readers will have only that text. */
  private Body avro(SchemaDraft draft) {
    AvroWriters.Writer writer;
    try {
      writer =
          AvroWriters.record(
              rows, new Schema.Parser().setValidateDefaults(false).parse(draft.text()));
    } catch (IllegalArgumentException e) {
      throw new UnrecoverableException(
          "The table does not fit the latest schema of group '" + group + "'. " + e.getMessage());
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    BinaryEncoder out = EncoderFactory.get().binaryEncoder(bytes, null);
    return row -> {
      try {
        writer.write(row, out);
        out.flush();
        return bytes.toByteArray();
      } finally {
        out.flush();
        bytes.reset();
      }
    };
  }

  @Override
  public byte[] serialize(RowData row) {
    try {
      byte[] payload =
          compression.compress(Objects.requireNonNull(body, "open() was not called").of(row));
      return ByteBuffer.allocate(RegistryDecoder.HEADER_BYTES + payload.length)
          .put(RegistryDecoder.PROTOCOL)
          .putInt(encodingId)
          .put(payload)
          .array();
    } catch (IOException e) {
      throw new UnrecoverableException(
          "Cannot write a row with the schema of group '" + group + "'. " + e.getMessage());
    }
  }

  private interface Body {
    byte[] of(RowData row) throws IOException;
  }
}
