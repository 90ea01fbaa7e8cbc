package dev.flinkpravega.client.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.client.stream.SegmentId;
import io.pravega.client.segment.impl.Segment;
import java.util.UUID;
import java.util.function.Consumer;

/** Names a round so that any process which sends it again is taken for the same writer. */
final class Numbering {
  final String writer;
  final long number;

  /** Told of a segment that has been deleted, and with it what it knew of the writer. */
  final Consumer<SegmentId> gone;

  Numbering(String writer, long number, Consumer<SegmentId> gone) {
    this.writer = writer;
    this.number = number;
    this.gone = gone;
  }

  /** Segments store this, so it must never change. A socket allows a writer only one segment. */
  UUID writerOf(Segment segment) {
    return UUID.nameUUIDFromBytes((writer + "/" + segment.getScopedName()).getBytes(UTF_8));
  }
}
