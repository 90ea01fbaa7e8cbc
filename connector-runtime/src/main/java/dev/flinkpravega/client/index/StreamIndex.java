package dev.flinkpravega.client.index;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/** One index of a stream: for one way of decoding it, and some columns. */
@Internal
public final class StreamIndex {
  final String decoding;
  final List<String> columns;
  final List<Boolean> hashed;

  /** The table that last extended it, which may since have been given another decoding. */
  String table;

  /** Those of one segment follow each other without a hole. */
  final List<Page> pages = new ArrayList<>();

  /**
   * An empty one.
   *
   * @param decoding differs wherever an event could give other rows
   * @param hashed for each column, whether single values can be found in it
   */
  public StreamIndex(String decoding, String table, List<String> columns, List<Boolean> hashed) {
    this.decoding = decoding;
    this.table = table;
    this.columns = List.copyOf(columns);
    this.hashed = List.copyOf(hashed);
  }

  boolean isLike(StreamIndex other) {
    return decoding.equals(other.decoding)
        && columns.equals(other.columns)
        && hashed.equals(other.hashed);
  }

  /** Whether it is an index of the other's table, as that is or was. */
  boolean isRivalOf(StreamIndex other) {
    return decoding.equals(other.decoding) || table.equals(other.table);
  }

  List<Page> pagesOf(long segment) {
    return pages.stream().filter(page -> page.segment == segment).collect(Collectors.toList());
  }

  Optional<Page> lastPageOf(long segment) {
    return pages.stream().filter(page -> page.segment == segment).reduce((one, next) -> next);
  }

  /** As {@code database.table}. */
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
    out.putString(decoding).putString(table).putInt(columns.size());
    for (int column = 0; column < columns.size(); column++) {
      out.putString(columns.get(column)).putBoolean(hashed.get(column));
    }
    out.putInt(pages.size());
    pages.forEach(page -> page.write(out));
  }

  static StreamIndex read(StoredReader in) throws IOException {
    String decoding = in.getString();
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
    return index;
  }
}
