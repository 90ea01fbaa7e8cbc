package dev.flinkpravega.client.write;

import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.read.EventFrames;
import dev.flinkpravega.client.read.SegmentFeed;
import dev.flinkpravega.client.read.SegmentStores;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import io.pravega.client.security.auth.DelegationTokenProviderFactory;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.segment.impl.SegmentMetadataClient;
import io.pravega.client.segment.impl.SegmentMetadataClientFactoryImpl;
import io.pravega.client.stream.Stream;
import io.pravega.shared.security.auth.AccessOperation;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/**
 * A stream of one segment in which the connector keeps bytes of its own. Its name in Pravega begins
 * with '_', so no table, pattern or listing finds it. Every method blocks.
 */
@Internal
public final class HiddenStream {
  private static final int CHUNK_BYTES = 240 << 10;

  private final PravegaConnection connection;
  private final Streams streams;
  private final StreamName stream;

  public HiddenStream(PravegaConnection connection, String scope, String name) {
    this.connection = connection;
    streams = new Streams(connection);
    stream = StreamName.hidden(scope, name);
  }

  /** The names of a scope's hidden streams that begin with the prefix. */
  public static List<String> list(PravegaConnection connection, String scope, String prefix) {
    return new Streams(connection)
            .all(
                "list the streams of scope '" + scope + "'",
                () -> connection.controller().listStreams(scope))
            .stream()
            .map(Stream::getStreamName)
            .filter(name -> name.startsWith("_" + prefix))
            .map(name -> name.substring(1))
            .collect(Collectors.toList());
  }

  /** Creates the stream, whose name must be new, and returns its only writer. */
  public Writer create() {
    streams.create(stream, StreamCreation.withSegments(1));
    return new Writer(new EventWriter(connection), stream);
  }

  /** The bytes between two of the writer's {@linkplain Writer#position positions}. */
  public InputStream read(long start, long end) throws FileNotFoundException {
    return new Reader(segment().orElseThrow(this::gone), start, end);
  }

  /** Frees the bytes before a position. */
  public void truncate(long position) {
    segment().ifPresent(segment -> truncate(segment.toPravega(), position));
  }

  /**
   * Truncates directly at the segment store, because going through the controller takes far longer
   * than a commit.
   */
  private void truncate(Segment segment, long position) {
    try (SegmentMetadataClient client =
        new SegmentMetadataClientFactoryImpl(connection.controller(), connection.pool())
            .createSegmentMetadataClient(
                segment,
                DelegationTokenProviderFactory.create(
                    connection.controller(), segment, AccessOperation.READ_WRITE))) {
      connection.request(
          "truncate stream '" + stream + "'", () -> client.truncateSegment(position));
    }
  }

  /** Returns false if there was no such stream. */
  public boolean delete() {
    if (!streams.exists(stream)) {
      return false;
    }
    new StreamAdmin(connection).delete(stream);
    return true;
  }

  private Optional<SegmentId> segment() {
    return streams.exists(stream)
        ? Optional.of(new SegmentId(stream, streams.head(stream).offsets().firstKey()))
        : Optional.empty();
  }

  private FileNotFoundException gone() {
    return new FileNotFoundException("Stream '" + stream + "' no longer holds those bytes.");
  }

  /**
   * Writes to a hidden stream. Bytes are durable once {@link #flush} has returned, and closing
   * drops any that are not flushed.
   */
  public static final class Writer extends OutputStream {
    private final EventWriter events;
    private final StreamName stream;
    private long position;

    private Writer(EventWriter events, StreamName stream) {
      this.stream = stream;
      this.events = events;
    }

    /** Where the next byte goes. */
    public long position() {
      return position;
    }

    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value});
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      try {
        for (int done = 0; done < length; done += CHUNK_BYTES) {
          int size = Math.min(CHUNK_BYTES, length - done);
          events.write(
              stream, null, Arrays.copyOfRange(bytes, offset + done, offset + done + size));
          position += EventFrames.HEADER + size;
        }
      } catch (InterruptedException e) {
        throw interrupted();
      }
    }

    @Override
    public void flush() throws IOException {
      try {
        events.flush();
      } catch (InterruptedException e) {
        throw interrupted();
      }
    }

    @Override
    public void close() {
      events.close();
    }

    private static IOException interrupted() {
      Thread.currentThread().interrupt();
      return new InterruptedIOException("Interrupted.");
    }
  }

  private final class Reader extends InputStream {
    private final SegmentFeed feed;
    private volatile CompletableFuture<Void> replied = new CompletableFuture<>();
    private ByteBuffer event = ByteBuffer.allocate(0);

    Reader(SegmentId segment, long start, long end) {
      feed =
          new SegmentStores(connection)
              .read(segment, start, end, () -> 2 * CHUNK_BYTES, () -> replied.complete(null));
    }

    @Override
    public int read() throws IOException {
      return hasBytes() ? Byte.toUnsignedInt(event.get()) : -1;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      if (length > 0 && !hasBytes()) {
        return -1;
      }
      int count = Math.min(length, event.remaining());
      event.get(bytes, offset, count);
      return count;
    }

    private boolean hasBytes() throws IOException {
      while (!event.hasRemaining()) {
        byte[] next = feed.next();
        if (next != null) {
          event = ByteBuffer.wrap(next);
          continue;
        }
        replied = new CompletableFuture<>();
        if (!feed.isReady()) {
          connection.await("read stream '" + stream + "'", replied);
        }
        SegmentFeed.State state = feed.refill() ? SegmentFeed.State.READING : feed.state();
        if (state == SegmentFeed.State.TRUNCATED) {
          throw gone();
        } else if (state == SegmentFeed.State.FINISHED) {
          return false;
        }
      }
      return true;
    }

    @Override
    public void close() {
      feed.close();
    }
  }
}
