package dev.flinkpravega.client.index;

import com.google.common.collect.Maps;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/**
 * One index of a stream, for one decoding and some columns. Java serialization works only for an
 * index without pages.
 */
@Internal
public final class StreamIndex implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Identifies the index among those of its stream. It is 0 until a writer has assigned it. */
  long id;

  /** The decoding that holds for all blocks of the index. */
  Decoding decoding;

  /** The stream's head when an expiry last removed indexed values. */
  Map<Long, Long> forgotten = Map.of();

  final List<String> columns;
  final List<Boolean> hashed;

  /** The table that last extended the index. Its decoding may have changed since. */
  String table;

  /** The pages of each segment follow each other without a hole. */
  final List<Page> pages = new ArrayList<>();

  /**
   * Creates an empty index.
   *
   * @param hashed for each column, whether its values are hashed so that single ones can be found
   */
  public StreamIndex(Decoding decoding, String table, List<String> columns, List<Boolean> hashed) {
    this.decoding = decoding;
    this.table = table;
    this.columns = List.copyOf(columns);
    this.hashed = List.copyOf(hashed);
  }

  /** Whether the table that this index describes can continue a stored index. */
  boolean mayExtend(StreamIndex stored) {
    return isRivalOf(stored)
        && hashedByColumn().equals(stored.hashedByColumn())
        && decoding.maySkipBy(stored);
  }

  private Map<String, Boolean> hashedByColumn() {
    return Maps.toMap(columns, column -> hashed.get(columns.indexOf(column)));
  }

  /** Whether both indexes belong to the same table, or to tables with the same definition. */
  boolean isRivalOf(StreamIndex other) {
    return decoding.name.equals(other.decoding.name) || table.equals(other.table);
  }

  List<Page> pagesOf(long segment) {
    return pages.stream().filter(page -> page.segment == segment).collect(Collectors.toList());
  }

  Optional<Page> lastPageOf(long segment) {
    return pages.stream().filter(page -> page.segment == segment).reduce((one, next) -> next);
  }

  /** Returns the offset up to which the index covers a segment, or 0 if it covers none of it. */
  public long endIn(long segment) {
    return lastPageOf(segment).map(page -> page.summary.end).orElse(0L);
  }

  /** Returns the name of the table that last extended the index, as {@code database.table}. */
  public String table() {
    return table;
  }

  public long blocks() {
    return pages.stream().mapToLong(page -> page.blocks).sum();
  }

  public long rows() {
    return pages.stream().mapToLong(page -> page.summary.rows).sum();
  }

  public long bytes() {
    return pages.stream().mapToLong(page -> page.summary.end - page.summary.start).sum();
  }

  void write(StoredWriter out) {
    decoding.write(out);
    out.putString(table).putInt(columns.size());
    for (int column = 0; column < columns.size(); column++) {
      out.putString(columns.get(column)).putBoolean(hashed.get(column));
    }
    out.putInt(pages.size());
    pages.forEach(page -> page.write(out));
    out.putLong(id).putLongMap(forgotten);
  }

  static StreamIndex read(StoredReader in) throws IOException {
    Decoding decoding = Decoding.read(in);
    String table = in.getString();
    List<String> columns = new ArrayList<>();
    List<Boolean> hashed = new ArrayList<>();
    for (int left = in.getCount(); left > 0; left--) {
      columns.add(in.getString());
      hashed.add(in.getBoolean());
    }
    StreamIndex index = new StreamIndex(decoding, table, columns, hashed);
    for (int left = in.getCount(); left > 0; left--) {
      index.pages.add(Page.read(in, columns.size()));
    }
    if (in.version() > 1) {
      index.id = in.getLong();
      index.forgotten = in.getLongMap();
    }
    return index;
  }
}
