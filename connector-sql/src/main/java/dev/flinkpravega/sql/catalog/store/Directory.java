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
 * Lists one database's tables and views, and the streams that each uses. It is stored as a single
 * entry, so one compare-and-set makes a rename atomic, or decides between two tables that want the
 * same stream.
 *
 * <p>An instance is a private copy: {@link DatabaseStore#change} reads, edits and writes it.
 */
@Internal
public final class Directory {
  /**
   * When a stream's deletion mark expires, in case the deleting session has died. This is far
   * longer than a deletion takes.
   */
  public static final Duration LONGEST_DELETION = Duration.ofMinutes(10);

  /**
   * Version 2 adds the stages, 3 the functions, and 4 records which tables have a merge rule or the
   * Arrow format. A directory is written in the lowest version that can hold its contents.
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

  /** Returns the functions by lower-case name. The caller may edit the map. */
  public SortedMap<String, StoredFunction> functions() {
    return functions;
  }

  public Optional<DirectoryEntry> slot(String name) {
    return Optional.ofNullable(slots.get(name));
  }

  /** Sets a table's entry, and abandons any CREATE or REPLACE TABLE AS that is running for it. */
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

  /** Returns the tables that read or write a stream. */
  public List<String> users(String stream) {
    return slots.entrySet().stream()
        .filter(entry -> entry.getValue().uses(stream))
        .map(Map.Entry::getKey)
        .collect(Collectors.toList());
  }

  /**
   * Whether a stream, if it exists, has no definition and is listed as a table of the same name.
   */
  public boolean isBare(String stream) {
    return !slots.containsKey(stream) && users(stream).isEmpty() && !isHidden(stream);
  }

  /** Whether a stream is still being filled for a table, or is waiting to be deleted. */
  public boolean isHidden(String stream) {
    return stage(stream).filter(stage -> stage.phase != Stage.Phase.RESERVED).isPresent();
  }

  /** Returns a copy of the stages, by stream name. */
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

  /** Ends a stage. If its stream may have been created, the {@code Sweeper} deletes it later. */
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

  /** Marks a stream as being deleted, so that no new table can use it meanwhile. */
  public void beginDeletion(String stream, Instant now) {
    deleting.put(stream, now);
  }

  public void endDeletion(String stream) {
    deleting.remove(stream);
  }

  public boolean isBeingDeleted(String stream) {
    return deleting.containsKey(stream);
  }

  /**
   * Removes expired deletion marks. {@code now} gives the current time for a stream; see {@link
   * DatabaseStore#now}.
   */
  public void forgetOldDeletions(Function<String, Instant> now) {
    deleting
        .entrySet()
        .removeIf(
            mark -> mark.getValue().plus(LONGEST_DELETION).isBefore(now.apply(mark.getKey())));
  }

  /**
   * Chooses the stream name for a new table that names no stream. It is the table's name, adapted
   * to what Pravega allows. A number is appended if that name is taken, for example by a table that
   * has since been renamed.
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

  /** Records a change's id, so that a retry can tell whether its write has already succeeded. */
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
   * Returns the lowest version that can hold this directory. A release that reads only version 3
   * would let an ALTER remove a table's merge rule, or give its stream to a table without one. So
   * that release has to refuse the whole database, not just the table.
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
