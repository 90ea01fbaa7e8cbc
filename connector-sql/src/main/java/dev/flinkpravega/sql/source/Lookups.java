package dev.flinkpravega.sql.source;

import dev.flinkpravega.flink.FlinkRelease;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.lookup.LookupColumns;
import dev.flinkpravega.sql.lookup.Share;
import dev.flinkpravega.sql.lookup.TableLookup;
import dev.flinkpravega.sql.options.JobSettings;
import dev.flinkpravega.sql.options.OptionReader;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;

/** Plans the lookup joins with one table. */
final class Lookups {
  private final String name;
  private final ScanOptions options;
  private final TableDecoding decoding;
  private final JobSettings job;
  private final ScanGuards guards;

  /**
   * Flink asks for a join's function, then translates the join's input, and then asks for its
   * partitioner. That input may hold other joins with this source, so the latest answer is due.
   */
  private final Deque<Optional<Share.Partitioner>> partitioners = new ArrayDeque<>();

  Lookups(
      String name,
      ScanOptions options,
      TableDecoding decoding,
      JobSettings job,
      ScanGuards guards) {
    this.name = name;
    this.options = options;
    this.decoding = decoding;
    this.job = job;
    this.guards = guards;
  }

  /** The source, or one like it that Flink can ask for a partitioner. */
  PravegaTableSource withShuffle(PravegaTableSource source) {
    return canShuffle() ? ShuffledSources.of(source) : source;
  }

  /**
   * Flink's batch scheduler deals partitions to subtasks by their size, so none knows its share.
   */
  private boolean canShuffle() {
    return !job.isBatch() && !FlinkRelease.running().mayBeBefore(2, 0);
  }

  LookupFunctionProvider provider(
      LookupTableSource.LookupContext context, PushDowns pushed, Supplier<ScanSettings> settings) {
    guards.checkLookup();
    if (!options.isOneWholeStream() || decoding.showsHistory()) {
      throw OptionReader.refusal(
          "Cannot look up table '%s': that needs the rows of one whole stream, and this table has several streams, a part, a history, or a bookmark to move. Use a table without such 'scan.*' options.",
          name);
    }
    LookupColumns columns =
        new LookupColumns(
            name, decoding, pushed.columns, pushed.paths, pushed.metadataKeys, context.getKeys());
    Optional<Share.Partitioner> partitioner = Optional.empty();
    if (canShuffle() && ShuffledSources.isAskedFor(context)) {
      partitioner = columns.partitioner();
      partitioners.push(partitioner);
    }
    return LookupFunctionProvider.of(
        new TableLookup(
            settings.get(),
            columns,
            options.lookupMemory().getBytes(),
            !job.isBatch(),
            partitioner.isPresent()));
  }

  Optional<Share.Partitioner> nextPartitioner() {
    return partitioners.isEmpty() ? Optional.empty() : partitioners.pop();
  }
}
