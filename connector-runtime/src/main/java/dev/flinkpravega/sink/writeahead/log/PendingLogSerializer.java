package dev.flinkpravega.sink.writeahead.log;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.StreamEpoch;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Stores a log in a checkpoint, as {@link LogFrames}. */
@Internal
public final class PendingLogSerializer implements SimpleVersionedSerializer<PendingLog> {
  private static final String WHAT = "write-ahead log";
  private static final int VERSION = 2;

  /**
   * Version 3 adds the streams that rows name, and version 4 their incarnations. A log without such
   * streams is still written as version 2.
   */
  private static final int STREAMS_VERSION = 4;

  /** Version 5 has events of several rows, and says how many bytes they take in a stream. */
  private static final int PACKED_VERSION = 5;

  @Override
  public int getVersion() {
    return PACKED_VERSION;
  }

  @Override
  public byte[] serialize(PendingLog log) {
    int unpacked = log.streams.isEmpty() ? VERSION : STREAMS_VERSION;
    int version = log.body.isUnpacked() ? unpacked : PACKED_VERSION;
    StoredWriter fields = log.attempt.writeTo(new StoredWriter(version));
    fields.putLong(log.sequence).putLong(log.time).putBoolean(log.last);
    fields.putOptionalId(log.transaction);
    fields.putLong(log.body.events).putLong(log.body.bytes).putString(log.body.spill);
    fields.putInt(log.writers).putInt(log.ancestors.size());
    log.ancestors.forEach(ancestor -> ancestor.writeTo(fields));
    if (version >= STREAMS_VERSION) {
      fields.putInt(log.streams.size());
      log.streams.forEach(
          rows ->
              fields
                  .putString(rows.stream.toString())
                  .putLong(rows.epoch.incarnation)
                  .putInt(rows.epoch.number)
                  .putLong(rows.events));
    }
    if (version == PACKED_VERSION) {
      fields.putLong(log.body.streamBytes);
    }
    byte[] header = fields.finish();

    int size = LogFrames.OVERHEAD + header.length;
    for (EventBatch batch : log.body.batches) {
      size += LogFrames.OVERHEAD + batch.size();
    }
    ByteBuffer out =
        ByteBuffer.allocate(size).put(LogFrames.head(header, header.length)).put(header);
    for (EventBatch batch : log.body.batches) {
      out.put(LogFrames.head(batch.array(), batch.size())).put(batch.array(), 0, batch.size());
    }
    return out.array();
  }

  @Override
  public PendingLog deserialize(int version, byte[] bytes) throws IOException {
    StoredReader.checkVersion(WHAT, version, PACKED_VERSION);
    InputStream in = new ByteArrayInputStream(bytes);
    StoredReader header = new StoredReader(WHAT, LogFrames.readHeader(in), PACKED_VERSION);
    WriterAttempt attempt = WriterAttempt.readFrom(header);
    long sequence = header.getLong();
    long time = header.getLong();
    boolean last = header.getBoolean();
    UUID transaction = header.getOptionalId();
    long events = header.getLong();
    long size = header.getLong();
    String spill = header.getString();
    int writers = 0;
    List<WriterAttempt> ancestors = new ArrayList<>();
    if (header.version() >= 2) {
      writers = header.getInt();
      for (int left = header.getCount(); left > 0; left--) {
        ancestors.add(WriterAttempt.readFrom(header));
      }
    }
    List<StreamRows> streams = new ArrayList<>();
    for (int left = header.version() < 3 ? 0 : header.getCount(); left > 0; left--) {
      StreamName stream = header.getParsed(text -> StreamName.parse(text, null));
      long incarnation = header.version() < 4 ? StreamEpoch.ANY_INCARNATION : header.getLong();
      streams.add(
          new StreamRows(stream, new StreamEpoch(incarnation, header.getInt()), header.getLong()));
    }
    long streamBytes =
        header.version() < PACKED_VERSION
            ? LogBody.unpackedStreamBytes(events, size)
            : header.getLong();
    header.finish();

    List<EventBatch> batches = new ArrayList<>();
    long found = 0;
    for (EventBatch batch = LogFrames.readBatch(in);
        batch != null;
        batch = LogFrames.readBatch(in)) {
      batches.add(batch);
      found += batch.count();
    }
    if (events < 0 || found != (spill.isEmpty() ? events : 0)) {
      throw header.corrupt("it has " + found + " of " + events + " rows");
    }
    return new PendingLog(
            attempt,
            sequence,
            new LogBody(events, size, streamBytes, batches, spill),
            transaction,
            time,
            last)
        .after(ancestors)
        .oneOf(writers)
        .withStreams(streams);
  }
}
