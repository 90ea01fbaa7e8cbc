package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the ledger knows of one slot: the progress of its lanes. Restarts add no entries, and a lane
 * takes room only once it commits, so a job that fails in a loop pushes nothing out. Immutable.
 */
final class LedgerEntry {
  static final int MAX_LANES = 256;
  private static final int VERSION = 2;

  final StreamName stream;
  final String slot;
  final long generation;
  final int lastLife;

  /** The place of the slot's {@link Spills}, or empty. */
  final String spills;

  /** The transaction that a batch job's writers fill together, until a committer takes it. */
  final @Nullable UUID shared;

  /** How many lives may have written to that transaction. */
  final int sharers;

  // A life up to this one may have been pushed out, so its absence proves nothing.
  private final int forgottenLife;
  // The one that changed longest ago comes first.
  private final Map<Lane, Progress> lanes;

  private LedgerEntry(
      Lane last,
      String spills,
      int forgottenLife,
      Map<Lane, Progress> lanes,
      @Nullable UUID shared,
      int sharers) {
    stream = last.stream;
    slot = last.slot;
    generation = last.generation;
    lastLife = last.life;
    this.spills = spills;
    this.forgottenLife = forgottenLife;
    this.lanes = lanes;
    this.shared = shared;
    this.sharers = sharers;
  }

  static LedgerEntry create(StreamName stream, String slot) {
    return create(stream, slot, new SecureRandom().nextLong());
  }

  static LedgerEntry create(StreamName stream, String slot, long generation) {
    return new LedgerEntry(new Lane(stream, slot, generation, 0), "", 0, Map.of(), null, 0);
  }

  /** Adds a life; {@link #lastLane()} of the result is the new lane. */
  LedgerEntry withNewLane(String place) {
    return new LedgerEntry(
        lane(generation, lastLife + 1), place, forgottenLife, lanes, shared, sharers);
  }

  /**
   * Counts one more writer of the shared transaction, which is the offered one if there is none.
   */
  LedgerEntry withSharer(Supplier<UUID> offered) {
    UUID transaction = shared == null ? offered.get() : shared;
    return new LedgerEntry(lastLane(), spills, forgottenLife, lanes, transaction, sharers + 1);
  }

  LedgerEntry withoutShared() {
    return new LedgerEntry(lastLane(), spills, forgottenLife, lanes, null, 0);
  }

  Lane lastLane() {
    return lane(generation, lastLife);
  }

  private Lane lane(long ofGeneration, int life) {
    return new Lane(stream, slot, ofGeneration, life);
  }

  /** Empty if this entry cannot tell what became of the lane. */
  Optional<Progress> progressOf(Lane lane) {
    Progress progress = lanes.get(lane);
    if (progress == null && lane.generation == generation && lane.life > forgottenLife) {
      return Optional.of(Progress.START);
    }
    return Optional.ofNullable(progress);
  }

  /** Whether a life after this one has committed rows, or begun to; 0 asks of any life. */
  boolean hasCommitsAfter(int life) {
    return lanes.entrySet().stream()
        .anyMatch(
            held ->
                held.getKey().generation == generation
                    && held.getKey().life > life
                    && held.getValue().sequence > 0);
  }

  LedgerEntry with(Lane lane, Progress progress) {
    Map<Lane, Progress> changed = new LinkedHashMap<>(lanes);
    changed.remove(lane);
    changed.put(lane, progress);
    int forgotten = forgottenLife;
    if (changed.size() > MAX_LANES) {
      Lane oldest = changed.keySet().iterator().next();
      changed.remove(oldest);
      forgotten = oldest.generation == generation ? Math.max(forgotten, oldest.life) : forgotten;
    }
    return new LedgerEntry(lastLane(), spills, forgotten, changed, shared, sharers);
  }

  byte[] toBytes(long nowMillis) {
    StoredWriter out = lastLane().writeTo(new StoredWriter(VERSION).putLong(nowMillis));
    out.putString(spills).putInt(forgottenLife).putInt(lanes.size());
    lanes.forEach(
        (lane, progress) -> progress.writeTo(out.putLong(lane.generation).putInt(lane.life)));
    Progress.putTransaction(out.putInt(sharers), shared);
    return out.finish();
  }

  /** When the stored entry was written, by its writer's clock. */
  static long writtenAt(byte[] bytes) throws IOException {
    return open(bytes).getLong();
  }

  static LedgerEntry fromBytes(byte[] bytes) throws IOException {
    StoredReader in = open(bytes);
    in.getLong();
    Lane last = Lane.readFrom(in);
    String spills = in.getString();
    int forgottenLife = in.getInt();
    Map<Lane, Progress> lanes = new LinkedHashMap<>();
    for (int left = in.getCount(); left > 0; left--) {
      lanes.put(new Lane(last.stream, last.slot, in.getLong(), in.getInt()), Progress.readFrom(in));
    }
    int sharers = in.version() >= 2 ? in.getInt() : 0;
    UUID shared = in.version() >= 2 ? Progress.getTransaction(in) : null;
    in.finish();
    return new LedgerEntry(last, spills, forgottenLife, lanes, shared, sharers);
  }

  private static StoredReader open(byte[] bytes) throws IOException {
    return new StoredReader("commit ledger entry", bytes, VERSION);
  }
}
