package dev.flinkpravega.client.history;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.client.table.EntryTables;
import dev.flinkpravega.client.write.Transactions.Status;
import dev.flinkpravega.stored.StoredReader;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Creates the first entries of a log from what version 0.2.0 stored: two tags of the stream, and a
 * record in a key-value table. Once the log has an entry, those are no longer read.
 */
final class Migration {
  static final String TABLE = "flink-rewrites";

  private static final int RECORD_VERSION = 1;
  private static final String COMPACTED = "flink-compacted-1";

  /** Matches the tag with the number of overwrites and, if one was committing, its transaction. */
  private static final Pattern OVERWRITES =
      Pattern.compile(
          "flink-overwrites-1:(\\d{1,18})(?::(\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}))?");

  private final StreamStore store;
  private final boolean compacted;
  private long overwrites;
  private @Nullable UUID pending;
  private @Nullable Cut pendingStart;
  private @Nullable Cut copiesEnd;
  private boolean denied;

  Migration(StreamStore store) {
    this.store = store;
    Set<String> tags = new StreamAdmin(store.connection).tags(store.stream);
    compacted = tags.contains(COMPACTED);
    for (String tag : tags) {
      Matcher mark = OVERWRITES.matcher(tag);
      if (mark.matches()) {
        overwrites = Long.parseLong(mark.group(1));
        pending = mark.group(2) == null ? null : UUID.fromString(mark.group(2));
      }
    }
  }

  long overwrites() {
    return overwrites;
  }

  /** Returns the log's first entries, or none if version 0.2.0 stored nothing about the stream. */
  List<Entry> entriesAfter(Entry none) {
    if (!compacted && overwrites == 0 && pending == null) {
      return List.of();
    }
    if (compacted || pending != null) {
      readRecord();
    }
    Look now = store.look();
    // If the user may not read the record, only the tail is certain to lie after the copies.
    Cut whole = denied && compacted ? now.tail : copiesEnd;
    Entry first =
        none.migrated(
            new Look(now.head, whole == null ? now.head : whole, now.time), whole != null);
    if (pending == null || pendingStart == null) {
      return List.of(first);
    }
    Write overwrite =
        Write.of(new Author(pending.toString(), Operation.OVERWRITE, "", ""), Write.UNKNOWN)
            .from(pendingStart, Write.Start.TRUNCATES);
    return List.of(
        first, first.claim(overwrite, pending, new Look(now.head, pendingStart, now.time)));
  }

  private void readRecord() {
    try (EntryTables tables = new EntryTables(store.connection, TABLE)) {
      Optional<EntryTable.Entry> entry =
          tables.find(store.stream.scope()).flatMap(table -> table.get(store.stream.name()));
      if (entry.isPresent()) {
        parse(entry.get().value());
      }
    } catch (IOException e) {
      throw new UnrecoverableException(
          "Cannot read the history of stream '" + store.stream + "'. " + e.getMessage(), e);
    } catch (DeniedException e) {
      denied = true;
      Status status = pending == null ? Status.ABORTED : store.status(pending);
      if (status != Status.OPEN && status != Status.ABORTED) {
        throw new UnrecoverableException(
            "An overwrite of stream '"
                + store.stream
                + "' was cut off before it had removed the old rows, and this user may not "
                + "remove them. To finish the overwrite, run any query on the table as a user"
                + " who may write it.",
            e);
      }
    }
  }

  private void parse(byte[] record) throws IOException {
    StoredReader in = new StoredReader("rewrite record", record, RECORD_VERSION);
    if (Streams.isAnother(in.getLong(), store.incarnation())) {
      return;
    }
    // Skip the last statement and the last overwrite.
    in.getString();
    in.getString();
    if (in.getBoolean()) {
      // A claim: its statement, transaction, whether it overwrites, its start and its number.
      in.getString();
      UUID transaction = in.getParsed(UUID::fromString);
      in.getBoolean();
      Cut start = new Cut(store.stream, in.getLongMap());
      in.getLong();
      pendingStart = transaction.equals(pending) ? start : null;
    }
    Map<Long, Long> end = in.getLongMap();
    copiesEnd = end.isEmpty() ? null : new Cut(store.stream, end);
  }

  /** Removes the record of a stream that has been deleted. */
  static void forget(PravegaConnection connection, StreamName stream) {
    try (EntryTables tables = new EntryTables(connection, TABLE)) {
      tables
          .find(stream.scope())
          .ifPresent(table -> table.get(stream.name()).ifPresent(table::remove));
    }
  }
}
