package dev.flinkpravega.sink.writeahead.spill;

import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.sink.writeahead.log.LogFrames;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The bytes of a spilled log, as {@link LogFrames}, wherever {@link Spills} keeps them. */
@Internal
public final class SpillFile {
  private static final int VERSION = 1;

  private final OutputStream out;

  public SpillFile(OutputStream out, String logName) throws IOException {
    this.out = out;
    byte[] header = new StoredWriter(VERSION).putString(logName).finish();
    LogFrames.write(out, header, header.length);
  }

  public void append(EventBatch batch) throws IOException {
    LogFrames.write(out, batch.array(), batch.size());
  }

  /** Reads a spilled log, and checks that it is the right one and whole. */
  public static final class Reader implements Closeable {
    private final PendingLog log;
    private final InputStream in;
    private boolean started;
    private long events;

    public Reader(PendingLog log, InputStream in) {
      this.log = log;
      this.in = in;
    }

    /** Returns the next batch, or null at the end. */
    public @Nullable EventBatch next() throws IOException {
      if (!started) {
        started = true;
        checkHeader(LogFrames.readHeader(in));
      }
      EventBatch batch = LogFrames.readBatch(in);
      if (batch != null) {
        events += batch.count();
      } else if (events != log.body.events) {
        throw new LogFrames.CorruptLogException(
            "it has " + events + " of " + log.body.events + " rows");
      }
      return batch;
    }

    private void checkHeader(byte[] bytes) throws LogFrames.CorruptLogException {
      String name;
      try {
        StoredReader header = new StoredReader("spill file", bytes, VERSION);
        name = header.getString();
        header.finish();
      } catch (IOException e) {
        throw new LogFrames.CorruptLogException(e);
      }
      if (!name.equals(log.name())) {
        throw new LogFrames.CorruptLogException("it is the file of another log");
      }
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }
}
