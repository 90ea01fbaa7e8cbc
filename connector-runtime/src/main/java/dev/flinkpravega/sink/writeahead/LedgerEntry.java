package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * What the ledger knows of one slot: the progress of its lanes. Restarts add no entries, and a lane
 * takes room only once it commits, so a job that fails in a loop pushes nothing out. Immutable.
 */
final class LedgerEntry {
  static final int MAX_LANES = 256;
  private static final int VERSION = 1;

  final StreamName stream;
  final String slot;
  final long generation;
  final int lastLife;

  /** The folder of the slot's spills, or empty. */
  final String spillFolder;

  // A life up to this one may have been pushed out, so its absence proves nothing.
  private final int forgottenLife;
  // The one that changed longest ago comes first.
  private final Map<Lane, Progress> lanes;

  private LedgerEntry(Lane last, String spillFolder, int forgottenLife, Map<Lane, Progress> lanes) {
    stream = last.stream;
    slot = last.slot;
    generation = last.generation;
    lastLife = last.life;
    this.spillFolder = spillFolder;
    this.forgottenLife = forgottenLife;
    this.lanes = lanes;
  }

  static LedgerEntry create(StreamName stream, String slot) {
    return create(stream, slot, new SecureRandom().nextLong());
  }

  static LedgerEntry create(StreamName stream, String slot, long generation) {
    return new LedgerEntry(new Lane(stream, slot, generation, 0), "", 0, Map.of());
  }

  /** Adds a life; {@link #lastLane()} of the result is the new lane. */
  LedgerEntry withNewLane(String spills) {
    return new LedgerEntry(lane(generation, lastLife + 1), spills, forgottenLife, lanes);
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

  /** Whether no other lane has committed, and this one nothing after its first log. */
  boolean holdsOnlyFirstLogOf(Lane lane) {
    return lane.equals(lastLane())
        && lanes.entrySet().stream()
            .allMatch(held -> held.getKey().equals(lane) && held.getValue().sequence == 1);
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
    return new LedgerEntry(lastLane(), spillFolder, forgotten, changed);
  }

  byte[] toBytes(long nowMillis) {
    StoredWriter out = lastLane().writeTo(new StoredWriter(VERSION).putLong(nowMillis));
    out.putString(spillFolder).putInt(forgottenLife).putInt(lanes.size());
    lanes.forEach(
        (lane, progress) -> progress.writeTo(out.putLong(lane.generation).putInt(lane.life)));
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
    String spillFolder = in.getString();
    int forgottenLife = in.getInt();
    Map<Lane, Progress> lanes = new LinkedHashMap<>();
    for (int left = in.getCount(); left > 0; left--) {
      lanes.put(new Lane(last.stream, last.slot, in.getLong(), in.getInt()), Progress.readFrom(in));
    }
    in.finish();
    return new LedgerEntry(last, spillFolder, forgottenLife, lanes);
  }

  private static StoredReader open(byte[] bytes) throws IOException {
    return new StoredReader("commit ledger entry", bytes, VERSION);
  }
}
