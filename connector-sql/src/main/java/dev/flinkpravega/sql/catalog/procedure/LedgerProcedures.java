package dev.flinkpravega.sql.catalog.procedure;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.sink.writeahead.CommitLedger;
import java.io.IOException;
import java.time.Duration;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** The procedures for the commit ledger. Flink calls them by reflection, so they are public. */
@Internal
public final class LedgerProcedures {
  private LedgerProcedures() {}

  /** {@code sys.prune_commit_ledger}. It also works after the stream has been deleted. */
  public static final class Prune extends SysProcedure {
    Prune(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(
        argument = {
          @ArgumentHint(name = "stream", type = @DataTypeHint("STRING")),
          @ArgumentHint(name = "unused_for", type = @DataTypeHint("STRING"))
        },
        output = @DataTypeHint("ROW<writer STRING, last_used TIMESTAMP_LTZ(3), spill_files INT>"))
    public Row[] call(ProcedureContext context, @Nullable String stream, @Nullable String unusedFor)
        throws IOException {
      StreamName name = streamName(stream);
      String text = given("unused_for", unusedFor).strip();
      Duration age = duration("unused_for", text);
      existingScope(name.scope());
      return CommitLedger.prune(connection().settings(), name, age).stream()
          .map(pruned -> Row.of(pruned.writer(), pruned.lastUsed(), pruned.spillFiles()))
          .toArray(Row[]::new);
    }
  }

  /** {@code sys.settle_commit}. */
  public static final class Settle extends SysProcedure {
    Settle(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(
        argument = {
          @ArgumentHint(name = "stream", type = @DataTypeHint("STRING")),
          @ArgumentHint(name = "log", type = @DataTypeHint("STRING")),
          @ArgumentHint(name = "committed", type = @DataTypeHint("BOOLEAN"))
        })
    public String[] call(
        ProcedureContext context,
        @Nullable String stream,
        @Nullable String log,
        @Nullable Boolean committed) {
      boolean skip = given("committed", committed);
      String name = given("log", log).strip();
      if (name.equalsIgnoreCase(History.UNFINISHED)) {
        try (History history = new History(connection(), existingStream(stream))) {
          if (!history.settle(skip)) {
            throw new IllegalArgumentException("No overwrite of that stream waits for a decision.");
          }
        }
        return new String[] {"The rows before the overwrite were " + (skip ? "removed." : "kept.")};
      }
      // A sink that picks a stream per row keeps its entries under a name that is not a stream.
      StreamName home = streamName(stream);
      existingScope(home.scope());
      CommitLedger.settle(
          connection().settings(),
          home.name().equals(CommitLedger.STREAM_PER_ROW) ? home : existingStream(stream),
          name,
          skip);
      return new String[] {
        "The next restore will " + (skip ? "skip" : "write") + " log " + name + "."
      };
    }
  }
}
