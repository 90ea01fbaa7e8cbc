package dev.flinkpravega.sql.rewrite;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.EventSink;
import dev.flinkpravega.client.history.Rewrite;
import dev.flinkpravega.client.history.Span;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.sql.compaction.Copier;
import dev.flinkpravega.sql.compaction.Copy;
import dev.flinkpravega.sql.keyed.RowEvent;
import dev.flinkpravega.sql.keyed.SpillingMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a statement from hiding what other writers write to its keys while it runs. Pravega has no
 * conditional commit, so this class checks for such events before the commit, and afterwards writes
 * again those that arrived in between. Nothing is decoded unless others have written.
 */
final class OtherWriters implements AutoCloseable {
  private static final int LONGEST_QUOTE = 100;

  private final PravegaConnection connection;
  private final TableEvents events;
  private final Rewrite statement;
  private final Supplier<Span> table;
  private final Differences own;
  private final CutGeometry geometry;
  private final SpillingMap written = new SpillingMap(Differences.MEMORY, Differences.directory());
  private @Nullable Cut checked;
  private boolean hasKeys;
  private boolean knowsFound;

  OtherWriters(
      PravegaConnection connection,
      TableEvents events,
      Rewrite statement,
      Supplier<Span> table,
      Differences own) {
    this.connection = connection;
    this.events = events;
    this.statement = statement;
    this.table = table;
    this.own = own;
    geometry = new CutGeometry(connection);
    knowsFound = statement.overwrites();
  }

  private Cut checked() {
    return checked == null ? own.seen() : checked;
  }

  private Cut tail() {
    return new Streams(connection).tail(statement.start().stream());
  }

  /** Null unless the statement writes the key. */
  private @Nullable WrittenKey find(String key) {
    if (!hasKeys) {
      own.forEach(
          (ownKey, before, ownEvents) -> {
            WrittenKey state = new WrittenKey();
            state.others = before;
            ownEvents.forEach(state::add);
            written.put(ownKey, state.toBytes());
          });
      hasKeys = true;
    }
    byte[] bytes = written.get(key);
    return bytes == null ? null : WrittenKey.fromBytes(bytes);
  }

  /**
   * As {@link #find}, but also loads the digest of the event that the statement found, so that a
   * compaction's copy of it does not count as a change.
   */
  private @Nullable WrittenKey findWithOthers(String key) {
    if (!knowsFound && find(key) != null) {
      Span found = table.get();
      read(
          found.start,
          found.end,
          (event, changed) -> {
            WrittenKey state = find(changed);
            if (state != null) {
              state.others = TableEvents.digestOf(event.stored());
              written.put(changed, state.toBytes());
            }
          });
      knowsFound = true;
    }
    return find(key);
  }

  private void read(Cut from, Cut until, BiConsumer<RowEvent, String> visitor) {
    events.read(
        connection,
        from,
        until,
        event -> event.byKey(events.key).keySet().forEach(key -> visitor.accept(event, key)));
  }

  void beforeCommit(EventSink out) {
    Cut tail = tail();
    read(
        checked(),
        tail,
        (event, key) -> {
          WrittenKey state = findWithOthers(key);
          long digest = TableEvents.digestOf(event.stored());
          if (state != null && digest != state.others) {
            Copy again =
                copyOf(event)
                    .filter(copy -> statement.overwrites())
                    .orElseThrow(() -> statement.overtaken(changeOf(key)));
            out.add(again.row);
            state.add(again.row);
            state.others = digest;
            written.put(key, state.toBytes());
          }
        });
    checked = tail;
  }

  /**
   * Returns a copy of the event, or empty unless writing it again restores its key's row and
   * changes nothing else.
   */
  private Optional<Copy> copyOf(RowEvent event) {
    Map<String, RowData> changes = event.byKey(events.key);
    double[] hashes = changes.values().stream().mapToDouble(events::hashOf).toArray();
    return events.goesByKey && hashes.length == 1 && geometry.takes(event.segment, hashes[0])
        ? Optional.of(new Copy(event, List.copyOf(changes.keySet()), hashes))
        : Optional.empty();
  }

  static String changeOf(String key) {
    return "another writer changed its row of key '"
        + key.substring(0, Math.min(key.length(), LONGEST_QUOTE))
        + "'";
  }

  void afterCommit(long ownBytes) {
    Cut tail = tail();
    if (checked().bytesUntil(tail).equals(OptionalLong.of(ownBytes))) {
      return;
    }
    // The statement may have millions of events, so keep only the keys that others wrote too.
    Map<String, List<RowEvent>> shared = new HashMap<>();
    read(
        checked(),
        tail,
        (event, key) -> {
          WrittenKey state = find(key);
          if (state != null && !state.looksOwn(TableEvents.digestOf(event.stored()))) {
            shared.put(key, new ArrayList<>());
          }
        });
    if (shared.isEmpty()) {
      return;
    }
    read(
        checked(),
        tail,
        (event, key) -> Optional.ofNullable(shared.get(key)).ifPresent(known -> known.add(event)));
    Map<String, Copy> due = new HashMap<>();
    List<String> lost = new ArrayList<>();
    shared.forEach((key, known) -> sortOut(key, known, due, lost));
    repeat(due, tail, lost);
    if (!lost.isEmpty()) {
      throw mayHide(tail.stream(), lost.get(0));
    }
  }

  static UnrecoverableException mayHide(StreamName stream, String key) {
    return new UnrecoverableException(
        String.format(
            "The statement has been committed to stream '%s', but %s just before the commit, and"
                + " the statement's rows may now hide that. Do not run it again; write the other"
                + " writer's change again if you want to keep it.",
            stream, changeOf(key)));
  }

  /**
   * Checks whether the statement hides another writer's change, which it does if its events are the
   * key's last and follow that change. Adds the key to {@code due} if the change can be written
   * again, and otherwise to {@code lost}.
   */
  private void sortOut(String key, List<RowEvent> known, Map<String, Copy> due, List<String> lost) {
    WrittenKey state = Objects.requireNonNull(findWithOthers(key));
    List<Long> digests =
        known.stream()
            .map(event -> TableEvents.digestOf(event.stored()))
            .collect(Collectors.toList());
    List<Integer> places = state.placesIn(digests);
    int last = digests.size() - state.count();
    if (last > 0 && places.contains(last) && digests.get(last - 1) != state.others) {
      copyOf(known.get(last - 1))
          .filter(copy -> places.size() == 1)
          .ifPresentOrElse(copy -> due.put(key, copy), () -> lost.add(key));
    }
  }

  private void repeat(Map<String, Copy> due, Cut seen, List<String> lost) {
    Copier copier =
        new Copier(
            connection,
            new Copier.Originals() {
              @Override
              public boolean note(Event event) {
                events
                    .partsOf(event)
                    .forEach(part -> part.byKey(events.key).keySet().forEach(due::remove));
                return true;
              }

              @Override
              public void made(Copy copy) {
                due.remove(copy.keys.get(0));
              }

              @Override
              public boolean isDue(Copy copy) {
                return due.containsKey(copy.keys.get(0));
              }

              @Override
              public SegmentId target(Copy copy, Cut tail) {
                return copy.segmentByHash(geometry, tail);
              }
            },
            null,
            seen);
    try {
      List.copyOf(due.values()).forEach(copier::add);
      copier.flush();
    } catch (PravegaException e) {
      lost.addAll(due.keySet());
    }
  }

  @Override
  public void close() {
    written.close();
  }
}
