package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.EventBatch;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** A log in a file of its own, as {@link Frames}. It is as durable as a checkpoint once closed. */
final class SpillFile {
  private static final int VERSION = 1;

  private final Path path;
  private final OutputStream out;

  SpillFile(Path path, String logName) throws IOException {
    this.path = path;
    out = path.getFileSystem().create(path, FileSystem.WriteMode.NO_OVERWRITE);
    byte[] header = new StoredWriter(VERSION).putString(logName).finish();
    try {
      Frames.write(out, header, header.length);
    } catch (IOException e) {
      discard();
      throw e;
    }
  }

  void append(EventBatch batch) throws IOException {
    Frames.write(out, batch.array(), batch.size());
  }

  Path finish() throws IOException {
    out.close();
    return path;
  }

  /** For a file that was never finished, so that no checkpoint knows it. */
  void discard() {
    IOUtils.closeQuietly(out);
    SpillFolder.delete(path);
  }

  /** Reads a spilled log, and checks that it is the right one and whole. */
  static final class Reader implements Closeable {
    private final PendingLog log;
    private final InputStream in;
    private boolean started;
    private long events;

    Reader(PendingLog log) throws IOException {
      this.log = log;
      Path path = new Path(log.body.spill);
      in = new BufferedInputStream(path.getFileSystem().open(path), 1 << 16);
    }

    /** Null at the end. */
    @Nullable EventBatch next() throws IOException {
      if (!started) {
        started = true;
        checkHeader(Frames.readHeader(in));
      }
      EventBatch batch = Frames.readBatch(in);
      if (batch != null) {
        events += batch.count();
      } else if (events != log.body.events) {
        throw new Frames.CorruptLogException(
            "it has " + events + " of " + log.body.events + " rows");
      }
      return batch;
    }

    private void checkHeader(byte[] bytes) throws Frames.CorruptLogException {
      String name;
      try {
        StoredReader header = new StoredReader("spill file", bytes, VERSION);
        name = header.getString();
        header.finish();
      } catch (IOException e) {
        throw new Frames.CorruptLogException(e);
      }
      if (!name.equals(log.name())) {
        throw new Frames.CorruptLogException("it is the file of another log");
      }
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }
}
