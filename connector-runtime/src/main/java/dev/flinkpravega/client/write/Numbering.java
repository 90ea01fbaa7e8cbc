package dev.flinkpravega.client.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.client.stream.SegmentId;
import io.pravega.client.segment.impl.Segment;
import java.util.UUID;
import java.util.function.Consumer;

/** Identifies a round, so that Pravega sees the same writer whichever process sends it again. */
final class Numbering {
  final String writer;
  final long number;

  /** Is called for a deleted segment, whose record of this writer's last number is lost. */
  final Consumer<SegmentId> gone;

  Numbering(String writer, long number, Consumer<SegmentId> gone) {
    this.writer = writer;
    this.number = number;
    this.gone = gone;
  }

  /**
   * Derives the writer id for a segment. Segments store it, so the derivation must never change.
   * Each segment gets its own id, because a socket allows a writer only one segment.
   */
  UUID writerOf(Segment segment) {
    return UUID.nameUUIDFromBytes((writer + "/" + segment.getScopedName()).getBytes(UTF_8));
  }
}
