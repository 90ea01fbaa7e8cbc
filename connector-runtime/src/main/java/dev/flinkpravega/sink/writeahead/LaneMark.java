package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * The writer's state: the last log that a checkpoint covers. It serves only to tell when the stream
 * has moved on since; what is committed depends on the committer's state alone.
 */
@Internal
public final class LaneMark {
  final Lane lane;
  final long sequence;

  /** The sink's parallelism in the checkpoint; 0 if that is not known. */
  final int writers;

  LaneMark(Lane lane, long sequence, int writers) {
    this.lane = lane;
    this.sequence = sequence;
    this.writers = writers;
  }

  /** Stores a mark in a checkpoint. */
  public static final class Serializer implements SimpleVersionedSerializer<LaneMark> {
    private static final String WHAT = "sink writer state";
    private static final int VERSION = 2;

    @Override
    public int getVersion() {
      return VERSION;
    }

    @Override
    public byte[] serialize(LaneMark mark) {
      return mark.lane
          .writeTo(new StoredWriter(VERSION))
          .putLong(mark.sequence)
          .putInt(mark.writers)
          .finish();
    }

    @Override
    public LaneMark deserialize(int version, byte[] bytes) throws IOException {
      StoredReader.checkVersion(WHAT, version, VERSION);
      StoredReader in = new StoredReader(WHAT, bytes, VERSION);
      LaneMark mark =
          new LaneMark(Lane.readFrom(in), in.getLong(), in.version() >= 2 ? in.getInt() : 0);
      in.finish();
      return mark;
    }
  }
}
