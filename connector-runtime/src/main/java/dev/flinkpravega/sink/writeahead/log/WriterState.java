package dev.flinkpravega.sink.writeahead.log;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * The writer's state: the last log that a checkpoint covers. It is only used to detect a restore
 * from before the last commit. What is committed depends on the committer's state alone.
 */
@Internal
public final class WriterState {
  public final WriterAttempt attempt;
  public final long sequence;

  /** The sink's parallelism in the checkpoint; 0 if that is not known. */
  public final int writers;

  public WriterState(WriterAttempt attempt, long sequence, int writers) {
    this.attempt = attempt;
    this.sequence = sequence;
    this.writers = writers;
  }

  /** Stores the state in a checkpoint. */
  public static final class Serializer implements SimpleVersionedSerializer<WriterState> {
    private static final String WHAT = "sink writer state";
    private static final int VERSION = 2;

    @Override
    public int getVersion() {
      return VERSION;
    }

    @Override
    public byte[] serialize(WriterState state) {
      return state
          .attempt
          .writeTo(new StoredWriter(VERSION))
          .putLong(state.sequence)
          .putInt(state.writers)
          .finish();
    }

    @Override
    public WriterState deserialize(int version, byte[] bytes) throws IOException {
      StoredReader.checkVersion(WHAT, version, VERSION);
      StoredReader in = new StoredReader(WHAT, bytes, VERSION);
      WriterState state =
          new WriterState(
              WriterAttempt.readFrom(in), in.getLong(), in.version() >= 2 ? in.getInt() : 0);
      in.finish();
      return state;
    }
  }
}
