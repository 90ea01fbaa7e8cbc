package dev.flinkpravega.client.rewrite;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The statements that last replaced rows of one stream, and the one that is committing. Immutable.
 */
final class RewriteRecord {
  private static final int VERSION = 1;

  final long incarnation;
  final String lastStatement;
  final String lastOverwrite;
  final @Nullable Claim claim;

  /** A statement that has passed its checks. It takes effect if its transaction commits. */
  static final class Claim {
    final String statement;
    final UUID transaction;
    final boolean overwrites;

    /** The tail as of the statement's start. */
    final Cut start;

    /** Which {@link OverwriteMark overwrite} this is; 0 if it removes no event. */
    final long number;

    Claim(String statement, UUID transaction, boolean overwrites, Cut start, long number) {
      this.statement = statement;
      this.transaction = transaction;
      this.overwrites = overwrites;
      this.start = start;
      this.number = number;
    }
  }

  RewriteRecord(
      long incarnation, String lastStatement, String lastOverwrite, @Nullable Claim claim) {
    this.incarnation = incarnation;
    this.lastStatement = lastStatement;
    this.lastOverwrite = lastOverwrite;
    this.claim = claim;
  }

  RewriteRecord with(@Nullable Claim next) {
    return new RewriteRecord(incarnation, lastStatement, lastOverwrite, next);
  }

  RewriteRecord after(Claim done) {
    return new RewriteRecord(
        incarnation, done.statement, done.overwrites ? done.statement : lastOverwrite, null);
  }

  byte[] toBytes() {
    StoredWriter out = new StoredWriter(VERSION).putLong(incarnation);
    out.putString(lastStatement).putString(lastOverwrite).putBoolean(claim != null);
    if (claim != null) {
      out.putString(claim.statement).putString(claim.transaction.toString());
      out.putBoolean(claim.overwrites).putLongMap(claim.start.offsets()).putLong(claim.number);
    }
    return out.finish();
  }

  static RewriteRecord fromBytes(StreamName stream, byte[] bytes) throws IOException {
    StoredReader in = new StoredReader("rewrite record", bytes, VERSION);
    RewriteRecord record = new RewriteRecord(in.getLong(), in.getString(), in.getString(), null);
    if (in.getBoolean()) {
      record =
          record.with(
              new Claim(
                  in.getString(),
                  in.getParsed(UUID::fromString),
                  in.getBoolean(),
                  new Cut(stream, in.getLongMap()),
                  in.getLong()));
    }
    in.finish();
    return record;
  }
}
