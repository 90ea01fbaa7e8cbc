package dev.flinkpravega.local;

import static dev.flinkpravega.local.PlainClient.get;

import io.pravega.client.connection.impl.ConnectionPool;
import io.pravega.client.control.impl.Controller;
import io.pravega.client.security.auth.DelegationTokenProvider;
import io.pravega.client.security.auth.DelegationTokenProviderFactory;
import io.pravega.client.segment.impl.EndOfSegmentException;
import io.pravega.client.segment.impl.NoSuchSegmentException;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.segment.impl.SegmentInfo;
import io.pravega.client.segment.impl.SegmentInputStream;
import io.pravega.client.segment.impl.SegmentInputStreamFactoryImpl;
import io.pravega.client.segment.impl.SegmentMetadataClient;
import io.pravega.client.segment.impl.SegmentMetadataClientFactoryImpl;
import io.pravega.client.segment.impl.SegmentTruncatedException;
import io.pravega.client.stream.Stream;
import io.pravega.common.Exceptions;
import io.pravega.shared.protocol.netty.WireCommands;
import io.pravega.shared.security.auth.AccessOperation;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Consumer;

/**
 * Reads a stream segment by segment. Pravega's batch client would do, but that it fails on a
 * zero-length event at the end of a segment.
 */
final class SegmentScanner {
  private static final long READ_TIMEOUT_MILLIS = 60_000;

  private final Controller controller;
  private final ConnectionPool connections;

  SegmentScanner(Controller controller, ConnectionPool connections) {
    this.controller = controller;
    this.connections = connections;
  }

  Map<Segment, Long> head(Stream stream) {
    return get(controller.getSegmentsAtTime(stream, 0));
  }

  Map<Segment, Long> tail(Stream stream) {
    Map<Segment, Long> tail = new HashMap<>();
    get(controller.getCurrentSegments(stream.getScope(), stream.getStreamName()))
        .getSegments()
        .forEach(segment -> tail.put(segment, info(segment).getWriteOffset()));
    return tail;
  }

  /** All segments from the head on. Ids grow with the epoch, so predecessors come first. */
  SortedSet<Segment> segments(Stream stream) {
    SortedSet<Segment> found = new TreeSet<>(Comparator.comparingLong(Segment::getSegmentId));
    Deque<Segment> pending = new ArrayDeque<>(head(stream).keySet());
    while (!pending.isEmpty()) {
      Segment segment = pending.remove();
      if (found.add(segment)) {
        get(controller.getSuccessors(segment))
            .getSegmentToPredecessor()
            .keySet()
            .forEach(next -> pending.add(next.getSegment()));
      }
    }
    return found;
  }

  long retainedBytes(Stream stream) {
    return segments(stream).stream().mapToLong(this::retainedBytes).sum();
  }

  private long retainedBytes(Segment segment) {
    try {
      SegmentInfo info = info(segment);
      return info.getWriteOffset() - info.getStartingOffset();
    } catch (RuntimeException e) {
      // A truncation has just removed it.
      if (Exceptions.unwrap(e) instanceof NoSuchSegmentException) {
        return 0;
      }
      throw e;
    }
  }

  void read(Segment segment, Consumer<byte[]> visitor) {
    SegmentInfo info = info(segment);
    if (info.getStartingOffset() == info.getWriteOffset()) {
      return;
    }
    try (SegmentInputStream in =
        new SegmentInputStreamFactoryImpl(controller, connections)
            .createInputStreamForSegment(segment, token(segment), info.getStartingOffset())) {
      while (in.getOffset() < info.getWriteOffset()) {
        ByteBuffer header = readFully(in, WireCommands.TYPE_PLUS_LENGTH_SIZE);
        if (header.getInt(0) != 0) {
          throw new IllegalStateException("No event before " + in.getOffset() + " in " + segment);
        }
        visitor.accept(readFully(in, header.getInt(WireCommands.TYPE_SIZE)).array());
      }
    } catch (EndOfSegmentException | SegmentTruncatedException e) {
      throw new IllegalStateException("Could not read " + segment, e);
    }
  }

  private static ByteBuffer readFully(SegmentInputStream in, int length)
      throws EndOfSegmentException, SegmentTruncatedException {
    ByteBuffer bytes = ByteBuffer.allocate(length);
    while (bytes.hasRemaining()) {
      if (in.read(bytes, READ_TIMEOUT_MILLIS) == 0) {
        throw new IllegalStateException("No reply from " + in.getSegmentId());
      }
    }
    return bytes;
  }

  private SegmentInfo info(Segment segment) {
    try (SegmentMetadataClient client =
        new SegmentMetadataClientFactoryImpl(controller, connections)
            .createSegmentMetadataClient(segment, token(segment))) {
      return get(client.getSegmentInfo());
    }
  }

  private DelegationTokenProvider token(Segment segment) {
    return DelegationTokenProviderFactory.create(controller, segment, AccessOperation.READ);
  }
}
