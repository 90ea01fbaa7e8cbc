package dev.flinkpravega.sql.sink;

import static dev.flinkpravega.sql.PravegaOptions.SCAN_STREAMS;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_STREAM_PATTERN;
import static dev.flinkpravega.sql.PravegaOptions.SINK_UNDECLARED_FIELDS;
import static dev.flinkpravega.sql.PravegaOptions.STREAM;
import static dev.flinkpravega.sql.options.OptionReader.refusal;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.history.KeyedTable;
import dev.flinkpravega.client.history.Operation;
import dev.flinkpravega.client.history.RewritePlan;
import dev.flinkpravega.source.EventCheck;
import dev.flinkpravega.source.OnDecodeError;
import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.arrow.ArrowFormat;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.options.ConnectionOptions;
import dev.flinkpravega.sql.options.HistoryOptions;
import dev.flinkpravega.sql.options.JobSettings;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.rewrite.KeyedStatement;
import dev.flinkpravega.sql.rewrite.TableEvents;
import dev.flinkpravega.sql.schema.RowKey;
import dev.flinkpravega.sql.schema.TableShape;
import dev.flinkpravega.sql.source.ScanOptions;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * Checks whether a table supports a statement that changes rows, and builds that statement's plan.
 */
@Internal
public final class RowChanges {
  /** A statement that writes a table. */
  enum Statement {
    INSERT("INSERT", Operation.INSERT),
    OVERWRITE("INSERT OVERWRITE", Operation.OVERWRITE),
    TRUNCATE("TRUNCATE TABLE", Operation.TRUNCATE),
    RESTORE("sys.restore_table", Operation.RESTORE),
    UPDATE("UPDATE", Operation.UPDATE),
    DELETE("DELETE", Operation.DELETE);

    private final String words;
    private final Operation operation;

    Statement(String words, Operation operation) {
      this.words = words;
      this.operation = operation;
    }

    boolean overwrites() {
      return operation.overwrites();
    }
  }

  private final String table;
  private final TableShape shape;
  private final ReadableConfig config;
  private final boolean refreshed;
  private final boolean dropsFields;
  private final boolean keepsReplacedRows;
  private final Supplier<TableDecoding> decoding;
  private final Runnable unlessOverwritten;

  /**
   * Creates the checks for one table.
   *
   * @param refreshed whether it is a materialized table that a continuous job has begun to fill
   * @param decoding called only if a statement has to decode the table's events
   * @param unlessOverwritten runs for any statement but an overwrite, and may refuse it
   */
  public RowChanges(
      String table,
      TableShape shape,
      ReadableConfig config,
      boolean refreshed,
      Supplier<TableDecoding> decoding,
      Runnable unlessOverwritten) {
    this.unlessOverwritten = unlessOverwritten;
    this.refreshed = refreshed;
    this.table = table;
    this.shape = shape;
    this.config = config;
    this.decoding = decoding;
    dropsFields =
        new OptionReader(config)
            .word(SINK_UNDECLARED_FIELDS, List.of("fail", "drop"))
            .equals(Optional.of("drop"));
    keepsReplacedRows = !HistoryOptions.retention(config, false).isZero();
  }

  /**
   * Refuses the statement unless it runs in batch mode on a table that is exactly one whole stream.
   */
  void check(Statement statement, Optional<StreamName> only, boolean batch) {
    checkAllowed(statement);
    StreamName written =
        only.orElseThrow(
            () ->
                refuse(
                    statement,
                    "changes one stream, and the table writes those of 'sink.stream-pattern'. Use a table on one of them."));
    if (!batch) {
      throw refuse(
          statement,
          "replaces rows all at once, which takes batch mode. Run SET 'execution.runtime-mode' = 'batch'.");
    }
    OptionReader options = new OptionReader(config);
    List<StreamName> read =
        new ConnectionOptions(config).streams(options.has(SCAN_STREAMS) ? SCAN_STREAMS : STREAM);
    if (options.has(SCAN_STREAM_PATTERN) || !Set.of(written).containsAll(read)) {
      throw refuse(
          statement,
          "changes one stream, '"
              + written
              + "', and the table reads others. Use a table on that stream alone.");
    }
    if (!read.isEmpty() && !ScanOptions.readsWholeStream(config, statement.overwrites())) {
      throw refuse(
          statement,
          "needs the whole stream, and the table's 'scan.*' options choose a part of it. Use a table without a start and an end.");
    }
    if (!statement.overwrites() && shape.primaryKey().isEmpty()) {
      throw refuse(
          statement,
          "writes changes by key, and the table has no PRIMARY KEY. Use INSERT OVERWRITE with a"
              + " query for the rows to keep, or TRUNCATE TABLE.");
    }
  }

  /** Refuses a table that no statement may write. */
  void checkWritable(JobSettings job) {
    if (shape.changesAsRows()) {
      throw refusal(
          "Table '%s' has 'scan.changelog-as-rows', so it only shows changes. Write to the table that has the key.",
          table);
    }
    if (refreshed && (job.isBatch() ? shape.primaryKey().isEmpty() : !job.isRestored())) {
      throw refusal(
          "Materialized table '%s' is filled by a continuous job, and another run from the start"
              + " would repeat its rows, or replace some with what its sources still hold. To"
              + " continue after a failure, SET 'execution.state-recovery.path' to that job's"
              + " last checkpoint and RESUME. To start over, drop the table and create it again.",
          table);
    }
  }

  /** Refuses a statement other than an overwrite on a table that takes only those. */
  void checkAllowed(Statement statement) {
    if (!statement.overwrites()) {
      unlessOverwritten.run();
    }
  }

  void checkUpdateOf(List<Column> columns) {
    if (!shape.changesGoByKey()) {
      throw refuse(
          Statement.UPDATE,
          "gets only the new rows from Flink, and 'scan.changelog-mode' = 'all' needs the old ones too. Leave the option out, or use DELETE and INSERT.");
    }
    for (Column column : columns) {
      if (!column.isPhysical()) {
        throw refuse(
            Statement.UPDATE,
            "cannot set `"
                + column.getName()
                + "`, which is not stored. Set the columns that it comes from.");
      }
      if (shape.primaryKey().contains(shape.rowType().getFieldIndex(column.getName()))) {
        throw refuse(
            Statement.UPDATE,
            "cannot set key column `"
                + column.getName()
                + "`, since the row would stay under its old key as well. Use INSERT and DELETE, or INSERT OVERWRITE.");
      }
    }
  }

  /** Returns the check for the events that the statement reads from the stream that it changes. */
  EventCheck eventCheck(Statement statement) {
    return statement == Statement.DELETE || dropsFields
        ? EventCheck.NONE
        : UndeclaredFields.of(table, shape, config.toMap());
  }

  /** Returns the table's codec, or null if its events have no routing key and are not packed. */
  @Nullable TableEvents events(
      Supplier<SerializationSchema<RowData>> format, Optional<RowKey> routingKey) {
    boolean skipsErrors =
        new OptionReader(config).constant(PravegaOptions.SCAN_ON_DECODE_ERROR, OnDecodeError.class)
            != OnDecodeError.FAIL;
    if (routingKey.isEmpty() && !shape.packsRows()) {
      return null;
    }
    return new TableEvents(
        decoding.get(),
        format.get(),
        shape.packsRows() ? new ArrowFormat(shape, config.toMap()).packing() : null,
        routingKey.orElse(null),
        skipsErrors);
  }

  RewritePlan plan(
      Statement statement,
      Supplier<SerializationSchema<RowData>> format,
      Optional<RowKey> routingKey) {
    KeyedTable keys =
        shape.primaryKey().isEmpty()
            ? null
            : new KeyedStatement(
                Objects.requireNonNull(events(format, routingKey)), eventCheck(statement));
    return new RewritePlan(statement.operation, keys, keepsReplacedRows, routingKey.isPresent());
  }

  private ValidationException refuse(Statement statement, String reason) {
    return refusal("Cannot change table '%s'. %s %s", table, statement.words, reason);
  }
}
