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

/** Describes how a read may use the indexes of its streams. Immutable. */
@Internal
public final class IndexUse implements Serializable {
  /** No index at all. */
  public static final IndexUse NONE = new IndexUse(false, null, List.of(), null, null, null);

  /** Uses only event counts and event boundaries, which are the same in every index of a stream. */
  public static final IndexUse BOUNDARIES = new IndexUse(true, null, List.of(), null, null, null);

  private static final long serialVersionUID = 1L;

  /** The column that an event's time comes from. */
  public static final class Time implements Serializable {
    /** The placeholder for a row without a time, so that the other rows keep their numbers. */
    public static final long NONE = Long.MIN_VALUE;

    private static final long serialVersionUID = 1L;

    public final String column;
    public final long millisPerUnit;

    /** Produces the time of each row of an event, in milliseconds. */
    public final EventDecoder<Long> decoder;

    public Time(String column, long millisPerUnit, EventDecoder<Long> decoder) {
      this.column = column;
      this.millisPerUnit = millisPerUnit;
      this.decoder = decoder;
    }
  }

  public final boolean enabled;

  private final @Nullable Decoding decoding;

  /** The columns of the table's own index. */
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

  /** Opens an index whose summaries are valid for the rows as this read decodes them. */
  public Optional<IndexReader> forRows(Indexes indexes, StreamName stream) {
    return open(indexes, stream, false);
  }

  /** Like {@link #forRows}, for skipping data by the {@link #filter} or the {@link #choice}. */
  public Optional<IndexReader> forSkipping(Indexes indexes, StreamName stream) {
    return open(indexes, stream, true);
  }

  private Optional<IndexReader> open(Indexes indexes, StreamName stream, boolean skips) {
    return decoding == null
        ? Optional.empty()
        : indexes.open(stream, decoding, List.of(columns), skips);
  }

  /** Opens any index of the stream. Only its event counts and event boundaries may be used. */
  public Optional<IndexReader> forEvents(Indexes indexes, StreamName stream) {
    return enabled ? indexes.openAny(stream) : Optional.empty();
  }
}
