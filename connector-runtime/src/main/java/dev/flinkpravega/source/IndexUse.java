package dev.flinkpravega.source;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.index.BlockChoice;
import dev.flinkpravega.client.index.Decoding;
import dev.flinkpravega.client.index.IndexReader;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.index.RowTest;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** What a read may take from its streams' indexes. Immutable. */
@Internal
public final class IndexUse implements Serializable {
  /** No index at all. */
  public static final IndexUse NONE = new IndexUse(false, null, List.of(), null, null, null);

  /** Only the counts and boundaries of events, which every index of a stream agrees on. */
  public static final IndexUse BOUNDARIES = new IndexUse(true, null, List.of(), null, null, null);

  private static final long serialVersionUID = 1L;

  /** The column that an event's time comes from. */
  public static final class Time implements Serializable {
    /** Stands for a row without a time, so that the others keep their numbers. */
    public static final long NONE = Long.MIN_VALUE;

    private static final long serialVersionUID = 1L;

    public final String column;
    public final long millisPerUnit;

    /** Gives the milliseconds of each row of an event. */
    public final EventDecoder<Long> decoder;

    public Time(String column, long millisPerUnit, EventDecoder<Long> decoder) {
      this.column = column;
      this.millisPerUnit = millisPerUnit;
      this.decoder = decoder;
    }
  }

  public final boolean enabled;

  private final @Nullable Decoding decoding;

  /** Those that the table's own index has. */
  private final String[] columns;

  /** The query drops every row that fails this. */
  public final @Nullable RowTest filter;

  /** Set if a batch query wants only counts and extreme values, and has no filter. */
  public final @Nullable BlockChoice choice;

  public final @Nullable Time time;

  public IndexUse(
      Decoding decoding,
      List<String> columns,
      @Nullable RowTest filter,
      @Nullable BlockChoice choice,
      @Nullable Time time) {
    this(true, decoding, columns, filter, choice, time);
  }

  private IndexUse(
      boolean enabled,
      @Nullable Decoding decoding,
      List<String> columns,
      @Nullable RowTest filter,
      @Nullable BlockChoice choice,
      @Nullable Time time) {
    this.enabled = enabled;
    this.decoding = decoding;
    this.columns = columns.toArray(new String[0]);
    this.filter = filter;
    this.choice = choice;
    this.time = time;
  }

  /** An index whose summaries hold for this read's rows. */
  public Optional<IndexReader> forRows(Indexes indexes, StreamName stream) {
    return open(indexes, stream, false);
  }

  /** As {@link #forRows}, for the {@link #filter} and the {@link #choice}. */
  public Optional<IndexReader> forSkipping(Indexes indexes, StreamName stream) {
    return open(indexes, stream, true);
  }

  private Optional<IndexReader> open(Indexes indexes, StreamName stream, boolean skips) {
    return decoding == null
        ? Optional.empty()
        : indexes.open(stream, decoding, List.of(columns), skips);
  }

  /** An index of which only events and boundaries may be asked. */
  public Optional<IndexReader> forEvents(Indexes indexes, StreamName stream) {
    return enabled ? indexes.openAny(stream) : Optional.empty();
  }
}
