package dev.flinkpravega.sql.codec;

import dev.flinkpravega.source.Event;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.RowKind;

/**
 * The metadata columns for an event's position and its kind of change. A constant's name in lower
 * case is its metadata key.
 */
@Internal
public enum EventMetadata {
  EVENT_POINTER,
  SCOPE,
  STREAM,
  SEGMENT,
  OFFSET,
  ROW_KIND;

  static Optional<EventMetadata> withKey(String key) {
    return Arrays.stream(values()).filter(metadata -> metadata.key().equals(key)).findFirst();
  }

  public String key() {
    return name().toLowerCase(Locale.ROOT);
  }

  public DataType type() {
    switch (this) {
      case EVENT_POINTER:
        return DataTypes.BYTES().notNull();
      case SCOPE:
      case STREAM:
      case ROW_KIND:
        return DataTypes.STRING().notNull();
      default:
        return DataTypes.BIGINT().notNull();
    }
  }

  Object of(Event event, RowKind kind) {
    switch (this) {
      case EVENT_POINTER:
        return event.pointer();
      case SCOPE:
        return StringData.fromString(event.stream().scope());
      case STREAM:
        return StringData.fromString(event.stream().name());
      case SEGMENT:
        return event.segment();
      case ROW_KIND:
        return StringData.fromString(kind.shortString());
      default:
        return event.offset();
    }
  }
}
