package dev.flinkpravega.sql.opinion;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.sql.opinion.Rows.Change;
import dev.flinkpravega.sql.opinion.Rows.Row;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Locale;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;

/** Makes events of one row without any of the connector's code. */
enum Format {
  JSON,
  CSV,
  AVRO,
  /** Reads JSON events too. {@link Events} makes those of columns. */
  PRAVEGA_ARROW,
  DEBEZIUM_JSON;

  /** Flink's Avro schemas are unions of null and a type, for columns that may be NULL. */
  private static final int NOT_NULL_BRANCH = 1;

  String identifier() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  byte[] encode(Change change) {
    Row row = change.row();
    boolean deletes = change.after == null;
    switch (this) {
      case JSON:
      case PRAVEGA_ARROW:
        return json(row, deletes ? ",\"__deleted\":true" : "").getBytes(UTF_8);
      case CSV:
        return (row.k + "," + row.v + "," + row.ms + (deletes ? ",true" : "")).getBytes(UTF_8);
      case AVRO:
        return avro(row, deletes);
      default:
        return String.format(
                "{\"before\":%s,\"after\":%s,\"op\":\"%s\"}",
                json(change.before, ""),
                json(change.after, ""),
                deletes ? "d" : change.before == null ? "c" : "u")
            .getBytes(UTF_8);
    }
  }

  private static String json(Row row, String more) {
    return row == null
        ? "null"
        : "{\"k\":\"" + row.k + "\",\"v\":" + row.v + ",\"ms\":" + row.ms + more + "}";
  }

  private static byte[] avro(Row row, boolean deletes) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Encoder out = EncoderFactory.get().directBinaryEncoder(bytes, null);
    try {
      out.writeString(row.k);
      out.writeIndex(NOT_NULL_BRANCH);
      out.writeInt(row.v);
      out.writeIndex(NOT_NULL_BRANCH);
      out.writeLong(row.ms);
      if (deletes) {
        out.writeIndex(NOT_NULL_BRANCH);
        out.writeBoolean(true);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
