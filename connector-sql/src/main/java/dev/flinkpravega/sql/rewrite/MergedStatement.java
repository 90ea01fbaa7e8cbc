package dev.flinkpravega.sql.rewrite;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.EventSink;
import dev.flinkpravega.client.history.KeyedTable;
import dev.flinkpravega.client.history.Rewrite;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.EventCheck;
import dev.flinkpravega.sql.compaction.Copier;
import dev.flinkpravega.sql.compaction.MergedCopies;
import dev.flinkpravega.sql.keyed.Fold;
import dev.flinkpravega.sql.keyed.SpillingMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to commit a statement to a table with a merge rule. The statement writes whole rows,
 * which would hide the parts that other writers append before its commit. So those parts are folded
 * into its rows: before the commit for those seen so far, and after it for those that arrived in
 * between.
 */
final class MergedStatement implements KeyedTable.Change {
  private final PravegaConnection connection;
  private final TableEvents events;
  private final Fold fold;
  private final Rewrite statement;
  private final MergedDifferences own;
  private final SpillingMap written = new SpillingMap(Differences.MEMORY, Differences.directory());

  /**
   * For each key, the earlier states that the transaction writes before its final one. Few keys
   * have any.
   */
  private final Map<String, List<@Nullable RowData>> outdated = new HashMap<>();

  private @Nullable Cut checked;
  private boolean hasKeys;

  MergedStatement(
      PravegaConnection connection, TableEvents events, Rewrite statement, MergedDifferences own) {
    this.connection = connection;
    this.events = events;
    this.statement = statement;
    this.own = own;
    fold = events.merged().fold;
  }

  @Override
  public boolean writeDifferences(EventSink out) {
    if (!own.compare()) {
      return false;
    }
    own.forEach((text, key) -> out.add(events.encodeWhole(key.change())));
    return true;
  }

  private Cut checked() {
    return checked == null ? own.seen() : checked;
  }

  private Cut tail() {
    return new Streams(connection).tail(statement.start().stream());
  }

  /** Null unless the statement writes the key. */
  private MergedDifferences.@Nullable Key find(String text) {
    if (!hasKeys) {
      own.forEach((ownText, key) -> written.put(ownText, own.toBytes(key)));
      hasKeys = true;
    }
    byte[] bytes = written.get(text);
    return bytes == null ? null : own.fromBytes(bytes);
  }

  @Override
  public void beforeCommit(EventSink out) {
    Cut tail = tail();
    Set<String> changed = new LinkedHashSet<>();
    events.readChanges(
        connection,
        checked(),
        tail,
        (text, change) -> {
          if (!own.hasFound() && fold.isWhole(change) && find(text) != null) {
            own.find(other -> written.get(other) != null);
            hasKeys = false;
          }
          MergedDifferences.Key key = find(text);
          RowData before = key == null ? null : key.wanted;
          if (key == null || !key.follow(change)) {
            return;
          } else if (!statement.overwrites()) {
            throw statement.overtaken(OtherWriters.changeOf(text));
          }
          if (changed.add(text)) {
            outdated.computeIfAbsent(text, first -> new ArrayList<>()).add(before);
          }
          written.put(text, own.toBytes(key));
        });
    changed.forEach(
        text -> out.add(events.encodeWhole(Objects.requireNonNull(find(text)).change())));
    checked = tail;
  }

  @Override
  public void afterCommit(long ownBytes) {
    Cut tail = tail();
    if (checked().bytesUntil(tail).equals(OptionalLong.of(ownBytes))) {
      return;
    }
    // For each key that others wrote too: the statement's row with all their changes applied.
    Map<String, RowData> shared = new HashMap<>();
    Set<String> hidden = new LinkedHashSet<>();
    events.readChanges(
        connection,
        checked(),
        tail,
        (text, change) -> {
          MergedDifferences.Key key = find(text);
          if (key != null && !isOwn(text, key, change)) {
            RowData before = shared.getOrDefault(text, key.sample);
            shared.put(text, events.merged().after(before, change));
          } else if (key != null && shared.containsKey(text)) {
            hidden.add(text);
          }
        });
    shared.keySet().retainAll(hidden);
    if (!shared.isEmpty()) {
      repeat(shared, tail);
    }
  }

  private void repeat(Map<String, RowData> rows, Cut seen) {
    try (MergedCopies copies =
        new MergedCopies(
            connection, seen.stream(), events.merging(EventCheck.NONE), events::changesOrNone)) {
      rows.forEach(copies::expect);
      Copier copier = new Copier(connection, copies, null, seen);
      rows.forEach((text, whole) -> copier.add(copies.copyOf(text, whole)));
      copier.flush();
    } catch (PravegaException e) {
      throw OtherWriters.mayHide(seen.stream(), rows.keySet().iterator().next());
    }
  }

  private boolean isOwn(String text, MergedDifferences.Key key, RowData change) {
    if (!fold.isWhole(change)) {
      return false;
    }
    RowData state = fold.apply(null, change);
    return fold.isSame(state, key.wanted)
        || outdated.getOrDefault(text, List.of()).stream()
            .anyMatch(earlier -> fold.isSame(state, earlier));
  }

  @Override
  public void close() {
    try (written) {
      own.close();
    }
  }
}
