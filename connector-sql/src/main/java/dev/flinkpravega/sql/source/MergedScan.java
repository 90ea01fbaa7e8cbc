package dev.flinkpravega.sql.source;

import static dev.flinkpravega.sql.options.OptionReader.refusal;

import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.OnTruncation;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.keyed.MergedChanges;
import dev.flinkpravega.sql.options.JobSettings;
import dev.flinkpravega.sql.schema.MergeRule;
import dev.flinkpravega.sql.schema.RowKey;
import java.util.Optional;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSource;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.data.RowData;

/** Builds the decoders and the operator that merge rows in a scan of a table with a merge rule. */
final class MergedScan {
  private final ScanOptions options;
  private final TableDecoding decoding;
  private final PushDowns pushed;

  /** Refuses a scan that would not get each of a key's events exactly once. */
  MergedScan(
      String table,
      ScanOptions options,
      TableDecoding decoding,
      JobSettings job,
      PushDowns pushed) {
    this.options = options;
    this.decoding = decoding;
    this.pushed = pushed;
    MergeRule rule = decoding.shape().mergeRule();
    if (!options.startsOneStreamAtItsStart()) {
      throw refusal(
          "Cannot read table '%s'. Under %s a row is made of all its key's events, so a read has"
              + " to take one stream from its start. Leave out the other streams and the 'scan.*'"
              + " options that set a start position. To read the unmerged events, use"
              + " `%1$s$changes` or a table with 'scan.changelog-as-rows'.",
          table, rule);
    }
    if (options.onTruncation() != OnTruncation.FAIL) {
      throw refusal(
          "Cannot read table '%s'. Under %s a row is made of all its key's events, so none may be passed over. Set 'scan.on-truncation' = 'fail'.",
          table, rule);
    }
    if (rule.hasSum()
        && job.takesCheckpoints()
        && job.session().get(CheckpointingOptions.CHECKPOINTING_CONSISTENCY_MODE)
            != CheckpointingMode.EXACTLY_ONCE) {
      throw refusal(
          "Cannot read table '%s'. A restore of this job's at-least-once checkpoints would add rows to its sums twice. Set 'execution.checkpointing.mode' = 'EXACTLY_ONCE'.",
          table);
    }
  }

  /** Returns the decoder for batch mode, which gives the table's merged rows. */
  EventDecoder<RowData> batchDecoder(ScanShortcuts shortcuts) {
    MergedChanges changes = new MergedChanges(decoding, pushed.columns, pushed.metadataKeys);
    return new FoldingDecoder(
        options.connection(),
        changes,
        shortcuts.filtering(changes.decoder, pushed, null),
        options.readsAll() ? decoding.copyDecoder(pushed.columns, pushed.metadataKeys) : null,
        options.parallelism().equals(Optional.of(1))
            ? null
            : changes.keyOf(decoding.shape().routingColumns(options.routingColumns())),
        decoding.rowType(pushed.columns, pushed.metadataKeys));
  }

  private MergedChanges streamed() {
    return MergedChanges.withAllColumns(decoding, pushed.columns, pushed.metadataKeys);
  }

  /**
   * Returns the decoder of the records for {@link #rowsOf}. They begin with the query's fields, so
   * that watermarks can be computed from them.
   */
  EventDecoder<RowData> streamingDecoder(ScanShortcuts shortcuts) {
    MergedChanges read = streamed();
    return shortcuts.around(
        new EarlyParts(
            options.connection(),
            decoding.withTime(read.decoder, pushed.watermarks),
            read,
            MergedChanges.ofKeys(decoding)),
        pushed);
  }

  DataStream<RowData> rowsOf(DataStreamSource<RowData> records, ProviderContext context) {
    MergedChanges read = streamed();
    RowKey key = read.key;
    SingleOutputStreamOperator<RowData> rows =
        records
            .keyBy(key::keyOf, Types.STRING)
            .process(
                new MergedRows(
                    read,
                    MergedChanges.ofTable(decoding, pushed.metadataKeys),
                    pushed.columns.size() + pushed.metadataKeys.size()),
                TableInternals.decodingContext()
                    .<RowData>createTypeInformation(
                        decoding.rowType(pushed.columns, pushed.metadataKeys)))
            .name("MergedRows");
    options.parallelism().ifPresent(rows::setParallelism);
    // In a compiled plan, the planner sets a uid only on the last operator, so set the source's.
    options.uid().or(() -> context.generateUid("events")).ifPresent(records::uid);
    options.uid().ifPresent(uid -> rows.uid(uid + "-merged"));
    return rows;
  }
}
