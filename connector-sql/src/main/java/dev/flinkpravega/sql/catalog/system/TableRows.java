package dev.flinkpravega.sql.catalog.system;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.source.IndexUse;
import dev.flinkpravega.source.plan.StreamHealth;
import dev.flinkpravega.sql.catalog.table.Compactions;
import dev.flinkpravega.sql.catalog.table.LoadedTable;
import dev.flinkpravega.sql.catalog.table.StoredTable;
import dev.flinkpravega.sql.catalog.table.Tables;
import dev.flinkpravega.sql.maintenance.MaintenanceRecord;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * The rows of {@code sys.tables}. A figure is NULL unless it is known for all streams of the table.
 */
final class TableRows implements Survey.Describer {
  static final DataType COLUMNS =
      DataTypes.ROW(
              DataTypes.FIELD(NameFilter.DATABASE, DataTypes.STRING().notNull()),
              DataTypes.FIELD(NameFilter.TABLE, DataTypes.STRING().notNull()),
              DataTypes.FIELD("stream", DataTypes.STRING()),
              DataTypes.FIELD("segments", DataTypes.INT()),
              DataTypes.FIELD("size_bytes", DataTypes.BIGINT()),
              DataTypes.FIELD("unindexed_bytes", DataTypes.BIGINT()),
              DataTypes.FIELD("uncompacted_bytes", DataTypes.BIGINT()),
              DataTypes.FIELD("last_commit_at", DataTypes.TIMESTAMP_LTZ(3)),
              DataTypes.FIELD("last_compaction_at", DataTypes.TIMESTAMP_LTZ(3)),
              DataTypes.FIELD("oldest_snapshot_at", DataTypes.TIMESTAMP_LTZ(3)),
              DataTypes.FIELD("maintenance_error", DataTypes.STRING()))
          .notNull();

  private final Survey survey;
  private final Indexes indexes;

  /**
   * Whether a scope has indexes. A scan treats an index that it may not read as missing, but here
   * that must make the figure unknown.
   */
  private final Function<String, Optional<Boolean>> hasIndexes;

  private final Function<String, Optional<Map<String, String>>> errors;

  TableRows(Survey survey) {
    this.survey = survey;
    errors =
        survey.once(
            "the maintenance errors of database",
            database -> MaintenanceRecord.errorsOf(survey.connection, database));
    indexes = survey.closeLater(new Indexes(survey.connection));
    hasIndexes =
        survey.once(
            "the indexes of scope",
            scope ->
                EntryTable.find(survey.connection, StreamName.of(scope, Indexes.TABLE))
                    .map(survey::closeLater)
                    .isPresent());
  }

  @Override
  public List<RowData> rowsOf(Tables tables, ObjectPath path, Optional<LoadedTable> table) {
    Optional<List<StreamName>> streams = survey.streamsOf(path, table);
    Optional<IndexUse> index = streams.flatMap(names -> indexOf(tables, path, names));
    Optional<List<StreamHealth>> health =
        streams.flatMap(names -> healthOf(names, index.orElse(IndexUse.NONE)));
    Optional<List<StreamHealth>> compactable =
        health.filter(
            all ->
                all.stream().noneMatch(StreamHealth::isSealed)
                    && hasKey(table.orElseThrow())
                    && canBeCompacted(tables, path));
    return List.of(
        SystemRows.row(
            path.getDatabaseName(),
            path.getObjectName(),
            streams
                .filter(names -> !names.isEmpty())
                .map(names -> names.stream().map(String::valueOf).collect(Collectors.joining(", ")))
                .orElse(null),
            health.map(all -> all.stream().mapToInt(one -> one.segments).sum()).orElse(null),
            sum(health, one -> one.sizeBytes),
            sum(health.filter(all -> index.isPresent()), one -> one.unindexedBytes),
            sum(compactable, one -> one.uncompactedBytes),
            times(health, one -> one.lastCommit).max(Comparator.naturalOrder()).orElse(null),
            times(health, one -> one.lastCompaction).max(Comparator.naturalOrder()).orElse(null),
            times(health, one -> one.oldestSnapshot).min(Comparator.naturalOrder()).orElse(null),
            maintenanceError(path).orElse(null)));
  }

  /** Returns why the maintenance job last failed on the table. */
  private Optional<String> maintenanceError(ObjectPath path) {
    return errors.apply(path.getDatabaseName()).map(all -> all.get(path.getObjectName()));
  }

  /** Returns the table's index, or empty if it is unknown whether the table has one. */
  private Optional<IndexUse> indexOf(Tables tables, ObjectPath path, List<StreamName> streams) {
    Set<Optional<Boolean>> answers =
        streams.stream()
            .map(stream -> hasIndexes.apply(stream.scope()))
            .collect(Collectors.toSet());
    if (answers.contains(Optional.<Boolean>empty())) {
      return Optional.empty();
    }
    return answers.contains(Optional.of(true))
        ? survey.attempt(
            "the index of '" + path + "'",
            () ->
                new StoredTable(survey.settings, tables, path, "index")
                    .source()
                    .index()
                    .use(null, null))
        : Optional.of(IndexUse.NONE);
  }

  private Optional<List<StreamHealth>> healthOf(List<StreamName> streams, IndexUse index) {
    List<StreamHealth> known =
        SideBySide.map(
                survey.connection,
                streams,
                stream ->
                    survey.attempt("the size of '" + stream + "'", () -> healthOf(stream, index)))
            .stream()
            .flatMap(Optional::stream)
            .collect(Collectors.toList());
    return Optional.of(known).filter(all -> all.size() == streams.size());
  }

  private StreamHealth healthOf(StreamName stream, IndexUse index) {
    return StreamHealth.of(survey.connection, stream, index.forRows(indexes, stream));
  }

  private static boolean hasKey(LoadedTable table) {
    return table.table.getUnresolvedSchema().getPrimaryKey().isPresent();
  }

  /** Applies exactly the checks of {@code sys.compact_table}. */
  private boolean canBeCompacted(Tables tables, ObjectPath path) {
    return survey
        .attempt(
            "whether '" + path + "' can be compacted",
            () -> {
              try {
                Compactions.of(survey.settings, tables, path);
                return true;
              } catch (CatalogException | ValidationException refusal) {
                return false;
              }
            })
        .orElse(false);
  }

  private static @Nullable Long sum(
      Optional<List<StreamHealth>> health, ToLongFunction<StreamHealth> figure) {
    return health.map(all -> all.stream().mapToLong(figure).sum()).orElse(null);
  }

  private static Stream<Instant> times(
      Optional<List<StreamHealth>> health, Function<StreamHealth, Optional<Instant>> time) {
    return health.stream().flatMap(List::stream).flatMap(one -> time.apply(one).stream());
  }
}
