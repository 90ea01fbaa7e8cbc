package dev.flinkpravega.client.history;

import dev.flinkpravega.client.stream.Cut;
import java.util.Objects;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** A stream as a table, at one moment at which no statement was being committed. Immutable. */
@Internal
public final class TableState {
  public final long incarnation;

  /** How often the table's rows have been replaced without change events. */
  public final long overwrites;

  public final Cut head;

  /** Where a new reader starts. It is later than the head while earlier states are kept. */
  public final Cut start;

  final Entry last;

  /** The snapshot that last moved the start. */
  final @Nullable Entry base;

  private final @Nullable Cut tail;

  TableState(
      long incarnation, Cut head, Cut start, @Nullable Cut tail, Entry last, @Nullable Entry base) {
    this.incarnation = incarnation;
    this.head = head;
    this.start = start;
    this.tail = tail;
    this.last = last;
    this.base = base;
    overwrites = last.overwrites;
  }

  /** Returns the tail. The state must have been looked up with its tail. */
  public Cut tail() {
    return Objects.requireNonNull(tail);
  }

  /** Returns this state with the start and tail that a statement found earlier. */
  public TableState within(Span found) {
    return new TableState(incarnation, head, found.start, found.end, last, base);
  }

  /** Whether the events before the start are rows that an overwrite has replaced. */
  public boolean startsAtOverwrite() {
    return base != null && base.write.replaces();
  }

  /** Whether the events before the start are changes that a compaction has made redundant. */
  public boolean startsAtCompaction() {
    return base != null && !base.write.replaces();
  }

  /** The snapshot of the compaction that the table starts at. Version 0.2.0 took none. */
  public Optional<Entry> lastCompaction() {
    return Optional.ofNullable(base).filter(entry -> startsAtCompaction() && entry.isSnapshot());
  }
}
