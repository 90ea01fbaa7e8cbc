package dev.flinkpravega.sql.keyed;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Ints;
import dev.flinkpravega.flink.FlinkInternals;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the latest value in each of a few slots per key, and returns the keys in order. What does
 * not fit in memory is written to a file in sorted runs, which are read sequentially. Not
 * thread-safe.
 */
@Internal
public final class KeySorter implements AutoCloseable {
  /** The overhead of an entry: a hash map's node, and the headers of a key and its arrays. */
  private static final int ENTRY_BYTES = 120;

  private static final int BUFFER_BYTES = 32 << 10;
  private static final int NO_VALUE = -1;

  private final int slots;
  private final long memory;
  private final Path directory;
  private final Map<String, byte[][]> latest = new HashMap<>();
  private final List<Run> runs = new ArrayList<>();
  private long heldBytes;
  private @Nullable FileChannel file;

  /** The directory is not touched unless the keys outgrow the memory. */
  public KeySorter(int slots, long memory, Path directory) {
    this.slots = slots;
    this.memory = memory;
    this.directory = directory;
  }

  public void put(String key, int slot, byte[] value) {
    byte[][] values = latest.computeIfAbsent(key, first -> new byte[slots][]);
    heldBytes +=
        values[slot] == null
            ? ENTRY_BYTES + key.length() + value.length
            : value.length - values[slot].length;
    values[slot] = value;
    if (heldBytes > memory) {
      spill();
    }
  }

  private List<String> sortedKeys() {
    return latest.keySet().stream().sorted().collect(Collectors.toList());
  }

  private void spill() {
    try {
      if (file == null) {
        // Where the OS can delete an open file, even a killed process leaves no file behind.
        file =
            FileChannel.open(
                Files.createTempFile(directory, "pravega-keys", ".bin"),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
      }
      runs.add(new Run(file, file.position(), latest.size()));
      DataOutputStream out =
          new DataOutputStream(
              new BufferedOutputStream(Channels.newOutputStream(file), BUFFER_BYTES));
      for (String key : sortedKeys()) {
        write(out, key.getBytes(UTF_8));
        for (byte[] value : Objects.requireNonNull(latest.get(key))) {
          write(out, value);
        }
      }
      out.flush();
    } catch (IOException e) {
      throw failure(e);
    }
    latest.clear();
    heldBytes = 0;
  }

  private static void write(DataOutputStream out, byte @Nullable [] value) throws IOException {
    out.writeInt(value == null ? NO_VALUE : value.length);
    out.write(value == null ? new byte[0] : value);
  }

  /**
   * Visits each key with its slots; a slot that was never set is null. It can be called more than
   * once.
   */
  public void forEach(BiConsumer<String, byte[][]> action) {
    if (runs.isEmpty()) {
      sortedKeys().forEach(key -> action.accept(key, Objects.requireNonNull(latest.get(key))));
      return;
    }
    if (!latest.isEmpty()) {
      spill();
    }
    Queue<Cursor> cursors =
        new PriorityQueue<>(
            Comparator.comparing((Cursor cursor) -> cursor.key)
                .thenComparingLong(cursor -> cursor.run.start));
    runs.forEach(run -> new Cursor(run).advance(cursors));
    while (!cursors.isEmpty()) {
      String key = cursors.element().key;
      byte[][] values = new byte[slots][];
      while (!cursors.isEmpty() && cursors.element().key.equals(key)) {
        Cursor next = cursors.remove();
        Arrays.setAll(values, slot -> next.values[slot] == null ? values[slot] : next.values[slot]);
        next.advance(cursors);
      }
      action.accept(key, values);
    }
  }

  private UncheckedIOException failure(IOException cause) {
    return new UncheckedIOException(
        "Could not sort the table's keys in "
            + directory
            + ". Make room there, or set 'java.io.tmpdir' to another directory.",
        cause);
  }

  @Override
  public void close() {
    if (file != null) {
      FlinkInternals.closeQuietly(file);
    }
  }

  private static final class Run {
    final FileChannel file;
    final long start;
    final int keys;

    Run(FileChannel file, long start, int keys) {
      this.file = file;
      this.start = start;
      this.keys = keys;
    }
  }

  /** Reads one run. All share the file, so each reads at a position of its own. */
  private final class Cursor {
    final Run run;
    final byte[][] values = new byte[slots][];
    String key = "";
    private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES).flip();
    private long position;
    private int read;

    Cursor(Run run) {
      this.run = run;
      position = run.start;
    }

    /** Reads the run's next key and adds this cursor to the queue, unless the run has ended. */
    void advance(Queue<Cursor> queue) {
      if (read++ < run.keys) {
        key = new String(Objects.requireNonNull(next()), UTF_8);
        Arrays.setAll(values, slot -> next());
        queue.add(this);
      }
    }

    private byte @Nullable [] next() {
      int length = Ints.fromByteArray(take(Integer.BYTES));
      return length == NO_VALUE ? null : take(length);
    }

    private byte[] take(int length) {
      byte[] bytes = new byte[length];
      for (int done = 0; done < length; ) {
        if (!buffer.hasRemaining()) {
          refill();
        }
        int count = Math.min(length - done, buffer.remaining());
        buffer.get(bytes, done, count);
        done += count;
      }
      return bytes;
    }

    private void refill() {
      try {
        int count = run.file.read(buffer.clear(), position);
        if (count < 0) {
          throw new EOFException("The file ends early.");
        }
        position += count;
        buffer.flip();
      } catch (IOException e) {
        throw failure(e);
      }
    }
  }
}
