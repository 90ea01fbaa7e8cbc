package dev.flinkpravega.sql.sink;

import dev.flinkpravega.flink.FlinkRelease;
import dev.flinkpravega.flink.table.PlannedSink;
import dev.flinkpravega.sink.Updates;
import dev.flinkpravega.sql.options.JobSettings;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.schema.RowKey;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.table.api.config.ExecutionConfigOptions.UpsertMaterialize;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/**
 * Ensures that a streaming query's changes give the right rows when a reader applies them by the
 * table's primary key. Every row that leaves the result must be retracted, and a retraction must
 * not delete another row with the same key.
 */
final class KeyedChanges {
  /** Unlike {@code ChangelogMode.upsert()} on Flink 2, this asks for whole rows in deletions. */
  static final ChangelogMode UPSERTS =
      ChangelogMode.newBuilder()
          .addContainedKind(RowKind.INSERT)
          .addContainedKind(RowKind.UPDATE_AFTER)
          .addContainedKind(RowKind.DELETE)
          .build();

  private final String table;
  private final TableShape shape;
  private final SinkOptions options;
  private final JobSettings job;
  private final boolean streamPerRow;
  private final List<LogicalType> fields;

  /**
   * The primary key's fields, plus the stream if rows name it, because each stream has its own
   * keys.
   */
  private final List<Integer> key;

  KeyedChanges(String table, TableShape shape, SinkOptions options, JobSettings job) {
    this.table = table;
    this.shape = shape;
    this.options = options;
    this.job = job;
    streamPerRow = options.stream().isEmpty();
    fields = new ArrayList<>(shape.rowType().getChildren());
    key = new ArrayList<>(shape.primaryKey());
    if (streamPerRow) {
      key.add(fields.size());
      fields.add(DataTypes.STRING().getLogicalType());
    }
  }

  /**
   * Returns the changelog mode that an upsert table requests. It takes UPDATE_BEFORE whenever that
   * is offered, or it would miss a row that stops matching a join (FLINK-38579). The planner does
   * not offer UPDATE_BEFORE when it decides on its materializer and on ON CONFLICT, so it still
   * treats the table as an upsert sink there.
   */
  ChangelogMode modeOfUpsertTable(ChangelogMode offered) {
    if (streamPerRow && lacksRowsBefore(offered) && FlinkRelease.running().mayBeBefore(2, 0)) {
      // Only this mode avoids Flink 1.20's materializer, which fails on the stream column.
      return ChangelogMode.insertOnly();
    }
    boolean retracts =
        streamPerRow
            ? !offered.containsOnly(RowKind.INSERT)
            : offered.contains(RowKind.UPDATE_BEFORE) && materialize() != UpsertMaterialize.NONE;
    return retracts ? ChangelogMode.all() : UPSERTS;
  }

  /**
   * Refuses a query whose changes Flink computes wrongly. This also affects a table without a key.
   */
  void requireRightChanges(ProviderContext context) {
    if (job.isBatch()
        || shape.kind() == TableShape.Kind.APPEND
        || !job.session().get(ExecutionConfigOptions.TABLE_EXEC_MINIBATCH_ENABLED)) {
      return;
    }
    Optional<String> join = new PlannedSink(context).joinThatMiniBatchesBreak();
    if (join.isPresent()) {
      throw OptionReader.refusal(
          "Cannot write table '%s'. In mini-batches, Flink loses and invents rows in an outer join that has a condition beyond its keys: %s. Set '%s' to 'false'.",
          table, join.get(), ExecutionConfigOptions.TABLE_EXEC_MINIBATCH_ENABLED.key());
    }
  }

  /** Returns the sink's plan if the table has a key and the query produces updates or deletions. */
  Optional<PlannedSink> plan(ProviderContext context) {
    return job.isBatch() || shape.primaryKey().isEmpty()
        ? Optional.empty()
        : Optional.of(new PlannedSink(context))
            .filter(plan -> !plan.changes().containsOnly(RowKind.INSERT));
  }

  /**
   * Returns the rows to write. A materializer is added only where it is needed, so that other jobs
   * keep their operator ids.
   */
  DataStream<RowData> byKey(DataStream<RowData> rows, PlannedSink plan, ProviderContext context) {
    if (lacksRowsBefore(plan.changes())) {
      requireEveryRetraction(plan);
      return rows;
    }
    if (materialize() == UpsertMaterialize.NONE || !needsMaterializer(plan)) {
      return rows;
    }
    DataStream<RowData> input = plan.materializes() ? plan.beforeMaterializer(rows) : rows;
    SingleOutputStreamOperator<RowData> latest =
        input
            .keyBy(rowKey()::keyOf, Types.STRING)
            .process(
                new KeyMaterializer(
                    rows.getType(),
                    fields,
                    plan.upsertKey(),
                    job.session().get(ExecutionConfigOptions.IDLE_STATE_RETENTION)),
                rows.getType())
            .name("KeyMaterializer");
    Optional.of(options.parallelism().orElse(rows.getParallelism()))
        .filter(parallelism -> parallelism > 0)
        .ifPresent(latest::setParallelism);
    options
        .uid()
        .map(uid -> uid + "-materializer")
        .or(() -> context.generateUid("key-materializer"))
        .ifPresent(latest::uid);
    return latest;
  }

  /** Lets the writer of an upsert table combine an update's two rows into one event. */
  Updates<RowData> updates(DataStream<RowData> rows, PlannedSink plan) {
    return new RowUpdates(
        rowKey(),
        rows.getType().createSerializer(rows.getExecutionConfig().getSerializerConfig()),
        plan.joins());
  }

  private boolean needsMaterializer(PlannedSink plan) {
    List<Integer> upsertKey = plan.upsertKey();
    if (plan.materializes()) {
      // Flink's materializer emits no UPDATE_BEFORE, ignores streams, and trusts the upsert key.
      return !plan.keepsFirstRows()
          && (streamPerRow
              || !shape.changesGoByKey()
              || (!upsertKey.isEmpty() && plan.reorders(upsertKey)));
    }
    // Flink 2 compares the upsert key with the primary key only for an upsert sink.
    boolean compared =
        shape.kind() == TableShape.Kind.UPSERT && !streamPerRow && plan.primaryKey().equals(key);
    boolean keysAgree =
        compared || plan.hasOneRow() || (!upsertKey.isEmpty() && key.containsAll(upsertKey));
    return !keysAgree || plan.reorders(key);
  }

  private void requireEveryRetraction(PlannedSink plan) {
    Optional<String> cause =
        plan.reorders(key) ? Optional.of("a Top-N") : plan.operatorThatDropsUpdates();
    if (cause.isPresent()) {
      throw OptionReader.refusal(
          "Cannot write table '%s'. The plan has no UPDATE_BEFORE rows, so a row that drops out"
              + " of %s would stay in the table. Leave '%s' at AUTO. If this is a compiled plan,"
              + " compile it again, empty the table with TRUNCATE TABLE, and run the new plan"
              + " from the start.",
          table, cause.get(), ExecutionConfigOptions.TABLE_EXEC_SINK_UPSERT_MATERIALIZE.key());
    }
  }

  private static boolean lacksRowsBefore(ChangelogMode changes) {
    return changes.contains(RowKind.UPDATE_AFTER) && !changes.contains(RowKind.UPDATE_BEFORE);
  }

  private UpsertMaterialize materialize() {
    return job.session().get(ExecutionConfigOptions.TABLE_EXEC_SINK_UPSERT_MATERIALIZE);
  }

  private RowKey rowKey() {
    List<String> names = new ArrayList<>(shape.rowType().getFieldNames());
    if (streamPerRow) {
      names.add(String.join("_", names) + "_stream");
    }
    return new RowKey(
        RowType.of(fields.toArray(new LogicalType[0]), names.toArray(new String[0])), key);
  }

  private static final class RowUpdates implements Updates<RowData> {
    private static final long serialVersionUID = 1L;

    private final RowKey key;
    private final TypeSerializer<RowData> serializer;

    /**
     * Whether a DELETE may be the first half of an update, as after a join. Otherwise deletions
     * belong to the key's history, and are written at once.
     */
    private final boolean deletionsMayBeUpdates;

    RowUpdates(RowKey key, TypeSerializer<RowData> serializer, boolean deletionsMayBeUpdates) {
      this.key = key;
      this.serializer = serializer;
      this.deletionsMayBeUpdates = deletionsMayBeUpdates;
    }

    @Override
    public boolean mayBeginUpdate(RowData row) {
      return row.getRowKind() == RowKind.UPDATE_BEFORE
          || (deletionsMayBeUpdates && row.getRowKind() == RowKind.DELETE);
    }

    @Override
    public boolean replaces(RowData row, RowData earlier) {
      return key.keyOf(row).equals(key.keyOf(earlier));
    }

    @Override
    public RowData copy(RowData row) {
      return serializer.copy(row);
    }
  }
}
