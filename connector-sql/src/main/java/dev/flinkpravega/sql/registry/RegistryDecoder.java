package dev.flinkpravega.sql.registry;

import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.sql.registry.avro.AvroReaders;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.DeserializationSchema.InitializationContext;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/** Reads each event by the schema and codec that its header names. One thread uses an instance. */
final class RegistryDecoder implements DeserializationSchema<RowData> {
  static final byte PROTOCOL = 1;
  static final int HEADER_BYTES = 1 + Integer.BYTES;

  private static final long serialVersionUID = 1L;

  private final RegistryGroup group;
  private final RowType rows;
  private final TypeInformation<RowData> producedType;
  private final DeserializationSchema<RowData> json;
  private transient @Nullable Map<Integer, Decoding> decodings;

  RegistryDecoder(
      RegistryGroup group,
      RowType rows,
      TypeInformation<RowData> producedType,
      DeserializationSchema<RowData> json) {
    this.group = group;
    this.rows = rows;
    this.producedType = producedType;
    this.json = json;
  }

  @Override
  public void open(InitializationContext context) throws Exception {
    json.open(context);
    decodings = new HashMap<>();
  }

  @Override
  public void deserialize(byte[] event, Collector<RowData> out) throws IOException {
    Map<Integer, Decoding> known = Objects.requireNonNull(decodings, "open() was not called");
    int id = encodingOf(event);
    Decoding decoding = known.get(id);
    if (decoding == null) {
      decoding = decoding(group.encoding(id));
      known.put(id, decoding);
    }
    decoding.decode(event, out);
  }

  @Override
  public @Nullable RowData deserialize(byte[] event) throws IOException {
    List<RowData> one = new ArrayList<>(1);
    deserialize(event, FlinkInternals.collectingInto(one));
    return one.isEmpty() ? null : one.get(0);
  }

  static int encodingOf(byte[] event) throws IOException {
    if (event.length < HEADER_BYTES || event[0] != PROTOCOL) {
      throw new IOException(
          "The event does not begin with the registry's header (the byte 1 and an encoding id)."
              + " If the stream was written without the registry, use format 'json' or 'avro'.");
    }
    return ByteBuffer.wrap(event).getInt(1);
  }

  private Decoding decoding(RegisteredSchema written) throws IOException {
    Compression compression = Compression.of(written.codecType());
    SchemaFormat format =
        written.format().orElseThrow(() -> new IOException(written.unsupported()));
    if (format == SchemaFormat.JSON) {
      return (event, out) -> json.deserialize(jsonOf(event, compression), out);
    }
    Schema latest =
        group.latestOfEachType().stream()
            .filter(other -> other.typeName().equals(written.typeName()))
            .filter(other -> other.format().equals(written.format()))
            .map(RegisteredSchema::avro)
            .findFirst()
            .orElse(null);
    AvroReaders.Reader reader = AvroReaders.of(rows.copy(false), written.avro(), latest, "the row");
    return (event, out) -> out.collect(readAvro(reader, compression.expand(event, HEADER_BYTES)));
  }

  static RowData readAvro(AvroReaders.Reader reader, byte[] bytes) throws IOException {
    BinaryDecoder in = DecoderFactory.get().binaryDecoder(bytes, null);
    Object row;
    try {
      row = reader.read(in);
    } catch (EOFException e) {
      throw new IOException("The event ends in the middle of its Avro record.", e);
    } catch (NumberFormatException | StackOverflowError e) {
      throw new IOException("The event has an empty decimal, or is nested too deeply: " + e);
    }
    for (int i = bytes.length - in.inputStream().available(); i < bytes.length; i++) {
      if (bytes[i] != 0) {
        throw new IOException("The event goes on after the end of its Avro record.");
      }
    }
    return (RowData) Objects.requireNonNull(row);
  }

  /**
   * Returns the event's JSON text without trailing zero bytes. Pravega's serializers compress their
   * whole buffer, including its unused end.
   */
  static byte[] jsonOf(byte[] event, Compression compression) throws IOException {
    byte[] text = compression.expand(event, HEADER_BYTES);
    int length = text.length;
    while (length > 0 && text[length - 1] == 0) {
      length--;
    }
    return length == text.length ? text : Arrays.copyOf(text, length);
  }

  @Override
  public boolean isEndOfStream(RowData row) {
    return false;
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return producedType;
  }

  private interface Decoding {
    void decode(byte[] event, Collector<RowData> out) throws IOException;
  }
}
