package dev.flinkpravega.client.index;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.table.ConditionalUpdate;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.client.table.EntryTables;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stores the indexes of streams, in one key-value table in each scope. Pravega never reuses a
 * segment id under one stream name, so the index of a deleted stream is never applied to a new one.
 * Thread-safe.
 */
@Internal
public final class Indexes implements AutoCloseable {
  /** The name of the key-value table. */
  public static final String TABLE = "flink-indexes";

  private static final Logger LOG = LoggerFactory.getLogger(Indexes.class);

  final PravegaConnection connection;
  private final EntryTables tables;

  public Indexes(PravegaConnection connection) {
    this.connection = connection;
    tables = new EntryTables(connection, TABLE);
  }

  /**
   * Opens an index of the rows that this decoding gives: the longest of those that have the most of
   * these columns. The result is also empty if the index may not or cannot be read, which only
   * makes the query slower.
   *
   * @param skips whether the query will use the index to skip events
   */
  public Optional<IndexReader> open(
      StreamName stream, Decoding decoding, List<String> columns, boolean skips) {
    return usable(stream)
        .filter(skips ? decoding::maySkipBy : decoding::hasRowsOf)
        .max(
            Comparator.<StreamIndex>comparingLong(
                    index -> columns.stream().filter(index.columns::contains).count())
                .thenComparingLong(StreamIndex::bytes))
        .map(index -> new IndexReader(this, stream, index));
  }

  /**
   * Opens the longest index, for a caller that needs only event counts and boundaries. Those do not
   * depend on the decoding.
   */
  public Optional<IndexReader> openAny(StreamName stream) {
    return usable(stream)
        .max(Comparator.comparingLong(StreamIndex::bytes))
        .map(index -> new IndexReader(this, stream, index));
  }

  /**
   * Returns the streams whose scope has indexes that this user may read. It checks each scope once.
   */
  public List<StreamName> mayHave(List<StreamName> streams) {
    Set<String> scopes =
        streams.stream()
            .map(StreamName::scope)
            .distinct()
            .filter(this::hasTable)
            .collect(Collectors.toSet());
    return streams.stream()
        .filter(stream -> scopes.contains(stream.scope()))
        .collect(Collectors.toList());
  }

  private boolean hasTable(String scope) {
    try {
      return tables.find(scope).isPresent();
    } catch (DeniedException e) {
      LOG.info("The streams of scope '{}' are read without an index. {}", scope, e.getMessage());
      return false;
    }
  }

  private Stream<StreamIndex> usable(StreamName stream) {
    try {
      return record(stream).indexes.stream();
    } catch (DeniedException e) {
      LOG.info("Stream '{}' is read without an index. {}", stream, e.getMessage());
    } catch (IOException e) {
      LOG.warn("Stream '{}' is read without its index.", stream, e);
    }
    return Stream.empty();
  }

  private IndexRecord record(StreamName stream) throws IOException {
    Optional<EntryTable.Entry> entry =
        tables.find(stream.scope()).flatMap(table -> table.get(stream.toString()));
    return entry.isPresent() ? IndexRecord.fromBytes(entry.get().value()) : new IndexRecord();
  }

  /**
   * Edits the record by compare-and-set. After a lost reply, the edit runs again on its own result.
   */
  <T> T change(StreamName stream, Function<IndexRecord, T> edit) {
    EntryTable table = tables.create(stream.scope());
    List<T> results = new ArrayList<>();
    ConditionalUpdate.run(
        () -> table.read(stream.toString()).as(bytes -> parse(stream, bytes), IndexRecord::toBytes),
        stored -> {
          IndexRecord record = stored.orElseGet(IndexRecord::new);
          byte[] before = record.toBytes();
          results.add(edit.apply(record));
          if (Arrays.equals(before, record.toBytes())) {
            return ConditionalUpdate.none();
          }
          return record.isEmpty() ? ConditionalUpdate.remove() : ConditionalUpdate.set(record);
        },
        () ->
            new PravegaException(
                "Others keep changing the index of stream '" + stream + "'. Try again."));
    return results.get(results.size() - 1);
  }

  private static IndexRecord parse(StreamName stream, byte[] bytes) {
    try {
      return IndexRecord.fromBytes(bytes);
    } catch (IOException e) {
      throw new UnrecoverableException(
          "Cannot change the index of stream '" + stream + "'. " + e.getMessage(), e);
    }
  }

  /** Reads one entry of a page. Throws if it has been deleted, as after the page was replaced. */
  byte[] entry(StreamName stream, Page page, int number) throws IOException {
    return tables
        .find(stream.scope())
        .flatMap(table -> table.get(keyOf(page.id, number)))
        .orElseThrow(
            () -> new FileNotFoundException("A page of the index of '" + stream + "' is gone."))
        .value();
  }

  void putEntries(StreamName stream, Page page, List<byte[]> entries) throws InterruptedException {
    EntryTable table = tables.create(stream.scope());
    SideBySide.run(
        connection,
        numbers(entries.size()),
        number -> table.insert(keyOf(page.id, number), entries.get(number)));
  }

  /** Deletes the entries of the pages that no index lists and nobody is still writing. */
  void sweep(StreamName stream) throws InterruptedException {
    EntryTable table = tables.create(stream.scope());
    Map<Long, Long> waste = change(stream, record -> record.waste(System.currentTimeMillis()));
    for (Map.Entry<Long, Long> page : waste.entrySet()) {
      SideBySide.run(
          connection,
          numbers(page.getValue().intValue()),
          number -> table.get(keyOf(page.getKey(), number)).ifPresent(table::remove));
    }
    if (!waste.isEmpty()) {
      change(stream, record -> record.loose.keySet().removeAll(waste.keySet()));
    }
  }

  /**
   * Removes the indexes with the same table or decoding as the given one. Returns whether there
   * were any.
   */
  public boolean drop(StreamName stream, StreamIndex like) throws InterruptedException {
    return drop(stream, like::isRivalOf);
  }

  private boolean drop(StreamName stream, Predicate<StreamIndex> which)
      throws InterruptedException {
    if (tables.find(stream.scope()).isEmpty()) {
      return false;
    }
    AtomicBoolean found = new AtomicBoolean();
    change(stream, record -> record.discardIndexes(which) && found.getAndSet(true));
    sweep(stream);
    return found.get();
  }

  /**
   * Removes all indexed values of the events before a stream's head. A page cannot be split, and a
   * segment's pages may have no hole, so a segment with such a page loses all its pages and is
   * indexed again.
   */
  public void forgetBefore(Cut head) throws InterruptedException {
    StreamName stream = head.stream();
    if (tables.find(stream.scope()).isEmpty()) {
      return;
    }
    change(
        stream,
        record -> {
          for (StreamIndex index : record.indexes) {
            Set<Long> reaching =
                index.pages.stream()
                    .filter(page -> page.summary.start < head.offsetIn(page.segment))
                    .map(page -> page.segment)
                    .collect(Collectors.toSet());
            record.discardPages(index, page -> reaching.contains(page.segment));
            index.forgotten = head.offsets();
          }
          return record;
        });
    sweep(stream);
  }

  /**
   * Removes all indexes of a stream that is about to be deleted. They stay if the user has no
   * permission on the key-value table.
   */
  public static void dropAll(PravegaConnection connection, StreamName stream) {
    try (Indexes indexes = new Indexes(connection)) {
      indexes.drop(stream, index -> true);
    } catch (DeniedException e) {
      LOG.warn(
          "Could not remove the indexes of stream '{}', if it has any. {}", stream, e.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new PravegaException("Interrupted while the index of '" + stream + "' was removed.", e);
    }
  }

  private static List<Integer> numbers(int count) {
    return IntStream.range(0, count).boxed().collect(Collectors.toList());
  }

  /**
   * Returns the key of a page's entry. It cannot collide with a record's key, which is a stream
   * name.
   */
  private static String keyOf(long page, int number) {
    return page + ":" + number;
  }

  @Override
  public void close() {
    tables.close();
  }
}
