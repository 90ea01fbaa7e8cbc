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
   * A stack of the partitioners that Flink has yet to ask for. Flink asks for a join's function,
   * translates the join's input, and only then asks for its partitioner. That input may contain
   * other joins with this source, so the last one pushed is needed first.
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

  /**
   * Returns an equivalent source that offers a lookup partitioner, or the same source if none can
   * be used.
   */
  PravegaTableSource withShuffle(PravegaTableSource source) {
    return canShuffle() ? ShuffledSources.of(source) : source;
  }

  /**
   * False before Flink 2, and in batch mode. The batch scheduler assigns partitions to subtasks by
   * size, so a subtask cannot know its share of the keys.
   */
  private boolean canShuffle() {
    return !job.isBatch() && !FlinkRelease.running().mayBeBefore(2, 0);
  }

  LookupFunctionProvider provider(
      LookupTableSource.LookupContext context, PushDowns pushed, Supplier<ScanSettings> settings) {
    guards.checkLookup();
    if (!options.isOneWholeStream() || decoding.showsHistory()) {
      throw OptionReader.refusal(
          "Cannot look up table '%s': a lookup join needs the rows of one whole stream, and this"
              + " table reads several streams, part of a stream or a history, or moves a"
              + " bookmark. Use a table without such 'scan.*' options.",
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
