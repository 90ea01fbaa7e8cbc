package dev.flinkpravega.sql.arrow;

import dev.flinkpravega.arrow.ArrowEvent;
import java.io.IOException;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.IntFunction;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** The statistics of an Arrow event's rows, which are read without unpacking its columns. */
@Internal
public final class EventStatistics {
  /** One column's exact statistics. Strings are ordered by their UTF-8 bytes. */
  public static final class Column {
    public final int nulls;

    /**
     * The minimum, in Flink's internal form. Like the maximum, it is null if all values are NULL.
     */
    public final @Nullable Object least;

    public final @Nullable Object greatest;

    private Column(int nulls, @Nullable Object least, @Nullable Object greatest) {
      this.nulls = nulls;
      this.least = least;
      this.greatest = greatest;
    }
  }

  private final ArrowEvent event;

  private EventStatistics(ArrowEvent event) {
    this.event = event;
  }

  /**
   * Returns empty for a JSON event, and for another program's Arrow event: that has no checksum, so
   * its unread parts may be damaged.
   */
  public static Optional<EventStatistics> of(byte[] payload, int maxEventBytes) throws IOException {
    return ArrowEvent.isArrow(payload)
        ? Optional.of(ArrowEvent.parse(payload, maxEventBytes))
            .filter(ArrowEvent::hasStatistics)
            .map(EventStatistics::new)
        : Optional.empty();
  }

  public int rows() {
    return event.rows();
  }

  public boolean has(String column) {
    return event.schema().indexOf(column) >= 0;
  }

  /**
   * Returns the column's number of NULLs, even if it has no bounds. Empty if some value might not
   * be readable as that type.
   */
  public OptionalInt nulls(String name, LogicalType type) {
    int index = event.schema().indexOf(name);
    if (index >= 0 && event.schema().children().get(index).equals(ArrowTypes.fieldOf(name, type))) {
      return OptionalInt.of(event.nulls(index));
    }
    return column(name, type).map(known -> OptionalInt.of(known.nulls)).orElse(OptionalInt.empty());
  }

  /**
   * Returns empty if the statistics are unknown, or some value might not be readable as the type.
   */
  public Optional<Column> column(String name, LogicalType type) {
    int index = event.schema().indexOf(name);
    if (index < 0) {
      return Optional.of(new Column(rows(), null, null));
    }
    dev.flinkpravega.arrow.Field stored = event.schema().children().get(index);
    if (event.nulls(index) == rows() && stored.children().isEmpty()) {
      return Optional.of(new Column(rows(), null, null))
          .filter(any -> stored.kind == ArrowTypes.kindOf(type));
    }
    try {
      var bounds = event.bounds(index);
      if (bounds.isEmpty()) {
        return Optional.empty();
      }
      IntFunction<@Nullable Object> values =
          ValueReader.getter(ValueReader.read(bounds.get(), type, name), type);
      return Optional.of(new Column(event.nulls(index), values.apply(0), values.apply(1)));
    } catch (IOException unreadable) {
      return Optional.empty();
    }
  }
}
