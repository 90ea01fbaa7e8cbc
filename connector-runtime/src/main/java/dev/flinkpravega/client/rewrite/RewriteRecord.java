package dev.flinkpravega.client.rewrite;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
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

  /** The transactions that compactions keep open while they may append. */
  final List<UUID> compactions;

  /** Where the last compaction's copies end, as offsets. Empty if there has been none. */
  final Map<Long, Long> copiesEnd;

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

  RewriteRecord(long incarnation) {
    this(incarnation, "", "", null, List.of(), Map.of());
  }

  private RewriteRecord(
      long incarnation,
      String lastStatement,
      String lastOverwrite,
      @Nullable Claim claim,
      List<UUID> compactions,
      Map<Long, Long> copiesEnd) {
    this.compactions = List.copyOf(compactions);
    this.copiesEnd = Map.copyOf(copiesEnd);
    this.incarnation = incarnation;
    this.lastStatement = lastStatement;
    this.lastOverwrite = lastOverwrite;
    this.claim = claim;
  }

  RewriteRecord with(@Nullable Claim next) {
    return new RewriteRecord(
        incarnation, lastStatement, lastOverwrite, next, compactions, copiesEnd);
  }

  /** The last of these has just begun, which overtakes the overwrites that are under way. */
  RewriteRecord compacting(List<UUID> open) {
    return new RewriteRecord(
        incarnation, open.get(open.size() - 1).toString(), lastOverwrite, claim, open, copiesEnd);
  }

  RewriteRecord copiedUntil(Cut end) {
    return new RewriteRecord(
        incarnation, lastStatement, lastOverwrite, claim, compactions, end.offsets());
  }

  RewriteRecord after(Claim done) {
    return new RewriteRecord(
        incarnation,
        done.statement,
        done.overwrites ? done.statement : lastOverwrite,
        null,
        compactions,
        done.overwrites ? Map.of() : copiesEnd);
  }

  byte[] toBytes() {
    StoredWriter out = new StoredWriter(VERSION).putLong(incarnation);
    out.putString(lastStatement).putString(lastOverwrite).putBoolean(claim != null);
    if (claim != null) {
      out.putString(claim.statement).putString(claim.transaction.toString());
      out.putBoolean(claim.overwrites).putLongMap(claim.start.offsets()).putLong(claim.number);
    }
    out.putLongMap(copiesEnd).putInt(compactions.size());
    compactions.forEach(transaction -> out.putString(transaction.toString()));
    return out.finish();
  }

  static RewriteRecord fromBytes(StreamName stream, byte[] bytes) throws IOException {
    StoredReader in = new StoredReader("rewrite record", bytes, VERSION);

    long incarnation = in.getLong();
    String lastStatement = in.getString();
    String lastOverwrite = in.getString();
    Claim claim =
        in.getBoolean()
            ? new Claim(
                in.getString(),
                in.getParsed(UUID::fromString),
                in.getBoolean(),
                new Cut(stream, in.getLongMap()),
                in.getLong())
            : null;
    Map<Long, Long> copiesEnd = in.getLongMap();
    List<UUID> compactions = new ArrayList<>();
    for (int left = in.getCount(); left > 0; left--) {
      compactions.add(in.getParsed(UUID::fromString));
    }
    in.finish();
    return new RewriteRecord(
        incarnation, lastStatement, lastOverwrite, claim, compactions, copiesEnd);
  }
}
