package dev.flinkpravega.sql.catalog.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.CatalogDatabase;

/**
 * One database's names, and the streams that each uses. It is stored as a single entry, so one
 * compare-and-set makes a rename atomic, or decides between two tables that want one stream.
 *
 * <p>An instance is a private copy: {@link DatabaseStore#change} reads, edits and writes it.
 */
@Internal
public final class Directory {
  /** Far longer than a deletion takes; it ends the mark of a session that died in the middle. */
  public static final Duration LONGEST_DELETION = Duration.ofMinutes(10);

  /**
   * Version 2 adds the stages, 3 the functions, and 4 says which tables have a merge rule or events
   * of columns. The lowest that holds all is written.
   */
  private static final int VERSION = 4;

  private static final int CHANGES_REMEMBERED = 32;
  private static final int LONGEST_STEM = 200;

  private final SortedMap<String, DirectoryEntry> slots = new TreeMap<>();
  private final Map<String, Instant> deleting = new TreeMap<>();
  private final Map<String, Stage> stages = new TreeMap<>();
  private final SortedMap<String, StoredFunction> functions = new TreeMap<>();
  private final Deque<Long> changes = new ArrayDeque<>();
  private CatalogDatabase database = TableInternals.database(Map.of(), null);

  public CatalogDatabase database() {
    return database.copy();
  }

  public void describe(CatalogDatabase description) {
    database = description;
  }

  /** By name in lower case. It may be edited. */
  public SortedMap<String, StoredFunction> functions() {
    return functions;
  }

  public Optional<DirectoryEntry> slot(String name) {
    return Optional.ofNullable(slots.get(name));
  }

  /** Any change of a name ends the statements that are still filling a stream for it. */
  public void put(String name, DirectoryEntry slot) {
    abandonStagesOf(name);
    slots.put(name, slot);
  }

  public void remove(String name) {
    abandonStagesOf(name);
    slots.remove(name);
  }

  public Set<String> names() {
    return slots.keySet();
  }

  public boolean refersTo(String definitionId) {
    return slots.values().stream().anyMatch(slot -> slot.definitionId().equals(definitionId));
  }

  /** The tables that read or write a stream. */
  public List<String> users(String stream) {
    return slots.entrySet().stream()
        .filter(entry -> entry.getValue().uses(stream))
        .map(Map.Entry::getKey)
        .collect(Collectors.toList());
  }

  /** Whether a stream, if it exists, shows as a table of its own name. */
  public boolean isBare(String stream) {
    return !slots.containsKey(stream) && users(stream).isEmpty() && !isHidden(stream);
  }

  /** Whether a stream is still being filled for a table, or is waiting to be deleted. */
  public boolean isHidden(String stream) {
    return stage(stream).filter(stage -> stage.phase != Stage.Phase.RESERVED).isPresent();
  }

  /** A copy, by stream. */
  public Map<String, Stage> stages() {
    return new TreeMap<>(stages);
  }

  public Optional<Stage> stage(String stream) {
    return Optional.ofNullable(stages.get(stream));
  }

  public void putStage(String stream, Stage stage) {
    stages.put(stream, stage);
  }

  public void removeStage(String stream) {
    stages.remove(stream);
  }

  /** Leaves the stream, if it has been made, to the {@code Sweeper}. */
  public void abandonStage(String stream) {
    if (isHidden(stream)) {
      stages.computeIfPresent(stream, (key, stage) -> stage.in(Stage.Phase.DISCARDED));
    } else {
      stages.remove(stream);
    }
  }

  public void abandonStagesOf(String table) {
    stages()
        .forEach(
            (stream, stage) -> {
              if (stage.table.equals(table)) {
                abandonStage(stream);
              }
            });
  }

  /** Keeps new tables off a stream while it is being deleted. */
  public void beginDeletion(String stream, Instant now) {
    deleting.put(stream, now);
  }

  public void endDeletion(String stream) {
    deleting.remove(stream);
  }

  public boolean isBeingDeleted(String stream) {
    return deleting.containsKey(stream);
  }

  /** Takes the present time for each stream; see {@link DatabaseStore#now}. */
  public void forgetOldDeletions(Function<String, Instant> now) {
    deleting
        .entrySet()
        .removeIf(
            mark -> mark.getValue().plus(LONGEST_DELETION).isBefore(now.apply(mark.getKey())));
  }

  /**
   * The stream for a new table that names none: its own name as far as Pravega can hold it, and a
   * number after that if another table was given the stream, as one that was renamed has been.
   */
  public String streamNameFor(String table) {
    Set<String> taken = new TreeSet<>(deleting.keySet());
    taken.addAll(stages.keySet());
    slots.values().forEach(slot -> slot.namedStream().ifPresent(taken::add));
    String stem = plainStreamName(table);
    String name = stem;
    for (int number = 2; taken.contains(name); number++) {
      name = withSuffix(stem, Integer.toString(number));
    }
    return name;
  }

  public static String withSuffix(String stem, String suffix) {
    return stem.substring(0, Math.min(stem.length(), LONGEST_STEM)) + "-" + suffix;
  }

  public static String plainStreamName(String table) {
    String stem = table.replace('_', '-');
    if (!stem.matches("[a-zA-Z0-9.-]{1,250}") || stem.matches("\\.\\.?")) {
      String kept = stem.replaceAll("[^a-zA-Z0-9.-]", "");
      stem =
          kept.substring(0, Math.min(kept.length(), LONGEST_STEM))
              + (kept.isEmpty() ? "" : "-")
              + UUID.nameUUIDFromBytes(table.getBytes(UTF_8)).toString().substring(0, 8);
    }
    return stem;
  }

  /** Notes a change, so that its author can tell a lost reply from a lost race. */
  void record(long change) {
    changes.addLast(change);
    while (changes.size() > CHANGES_REMEMBERED) {
      changes.removeFirst();
    }
  }

  boolean has(long change) {
    return changes.contains(change);
  }

  /**
   * A release that reads only version 3 would let an ALTER take a table's rule away, or give its
   * stream to a table without one. So it has to refuse the database, and not just the table.
   */
  private int version() {
    if (slots.values().stream().anyMatch(DirectoryEntry::isMergedOrPacked)) {
      return 4;
    }
    return !functions.isEmpty() ? 3 : stages.isEmpty() ? 1 : 2;
  }

  byte[] toBytes() {
    int version = version();
    StoredWriter out = new StoredWriter(version);
    Fields.putOptional(out, Optional.ofNullable(database.getComment()));
    Fields.putMap(out, database.getProperties());
    out.putInt(slots.size());
    slots.forEach((name, slot) -> slot.write(out.putString(name), version));
    out.putInt(deleting.size());
    deleting.forEach((stream, since) -> out.putString(stream).putLong(since.toEpochMilli()));
    out.putInt(changes.size());
    changes.forEach(out::putLong);
    if (version >= 2) {
      out.putInt(stages.size());
      stages.forEach((stream, stage) -> stage.write(out.putString(stream)));
    }
    if (version >= 3) {
      out.putInt(functions.size());
      functions.forEach((name, function) -> function.write(out.putString(name)));
    }
    return out.finish();
  }

  static Directory fromBytes(byte[] bytes) throws IOException {
    StoredReader in = new StoredReader("catalog directory", bytes, VERSION);
    Directory directory = new Directory();
    String comment = Fields.getOptional(in).orElse(null);
    directory.describe(TableInternals.database(Fields.getMap(in), comment));
    for (int left = in.getCount(); left > 0; left--) {
      directory.put(in.getString(), DirectoryEntry.read(in));
    }
    for (int left = in.getCount(); left > 0; left--) {
      directory.beginDeletion(in.getString(), Instant.ofEpochMilli(in.getLong()));
    }
    for (int left = in.getCount(); left > 0; left--) {
      directory.record(in.getLong());
    }
    for (int left = in.version() < 2 ? 0 : in.getCount(); left > 0; left--) {
      directory.putStage(in.getString(), Stage.read(in));
    }
    for (int left = in.version() < 3 ? 0 : in.getCount(); left > 0; left--) {
      directory.functions.put(in.getString(), StoredFunction.read(in));
    }
    in.finish();
    return directory;
  }
}
