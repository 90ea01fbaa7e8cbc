package dev.flinkpravega.client.readers;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.time.Instant;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The position in one stream that one source of a job last reported, and its stored form.
 * Immutable.
 */
@Internal
public final class ReaderRecord {
  private static final int VERSION = 1;
  private static final int LONGEST_NAME = 500;

  public final String jobId;
  public final String jobName;

  /** Tells the job's sources apart. */
  private final String operatorId;

  public final StreamName stream;
  public final long incarnation;

  /** Null while the job does not know its position. Only the offsets are stored. */
  public final @Nullable Cut position;

  /** The source's reader group, if it has one. */
  public final @Nullable StreamName group;

  public final Instant seenAt;

  public ReaderRecord(
      String jobId,
      String jobName,
      String operatorId,
      StreamName stream,
      long incarnation,
      @Nullable Cut position,
      @Nullable StreamName group,
      Instant seenAt) {
    this.jobId = jobId;
    this.jobName = jobName.substring(0, Math.min(jobName.length(), LONGEST_NAME));
    this.operatorId = operatorId;
    this.stream = stream;
    this.incarnation = incarnation;
    this.position = position;
    this.group = group;
    this.seenAt = seenAt;
  }

  /** Returns the record's key, which stays the same when the job restarts. */
  String key() {
    return stream + "/" + jobId + "/" + operatorId;
  }

  byte[] toBytes() {
    StoredWriter out = new StoredWriter(VERSION);
    out.putString(jobId).putString(jobName).putString(operatorId);
    out.putString(stream.toString()).putLong(incarnation).putLong(seenAt.toEpochMilli());
    out.putBoolean(position != null);
    if (position != null) {
      out.putLongMap(position.offsets());
    }
    out.putBoolean(group != null);
    if (group != null) {
      out.putString(group.toString());
    }
    return out.finish();
  }

  static ReaderRecord fromBytes(byte[] bytes) throws IOException {
    StoredReader in = new StoredReader("record of a reader", bytes, VERSION);
    String jobId = in.getString();
    String jobName = in.getString();
    String operatorId = in.getString();
    StreamName stream = in.getParsed(text -> StreamName.parse(text, null));
    long incarnation = in.getLong();
    Instant seenAt = Instant.ofEpochMilli(in.getLong());
    Cut position = in.getBoolean() ? new Cut(stream, in.getLongMap()) : null;
    StreamName group = in.getBoolean() ? in.getParsed(text -> StreamName.parse(text, null)) : null;
    in.finish();
    return new ReaderRecord(
        jobId, jobName, operatorId, stream, incarnation, position, group, seenAt);
  }
}
