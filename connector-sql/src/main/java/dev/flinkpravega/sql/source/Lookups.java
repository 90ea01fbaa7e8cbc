package dev.flinkpravega.sql.source;

import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.lookup.TableLookup;
import dev.flinkpravega.sql.options.JobSettings;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;

/** Plans the lookup joins with one table. */
final class Lookups {
  private final String name;
  private final ScanOptions options;
  private final TableDecoding decoding;
  private final JobSettings job;
  private final ScanGuards guards;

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

  LookupFunctionProvider provider(int[][] lookedUp, PushDowns pushed, PravegaTableSource source) {
    guards.checkLookup();
    return LookupFunctionProvider.of(
        new TableLookup(
            name,
            source.keyedStream("look up"),
            decoding,
            pushed.columns,
            pushed.metadataKeys,
            lookedUp,
            options.lookupMemory().getBytes(),
            !job.isBatch()));
  }
}
