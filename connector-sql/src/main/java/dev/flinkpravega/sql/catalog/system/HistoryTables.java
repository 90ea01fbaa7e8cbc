package dev.flinkpravega.sql.catalog.system;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.flink.table.CatalogCaller;
import dev.flinkpravega.flink.table.HintedTable;
import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.catalog.table.CatalogSettings;
import dev.flinkpravega.sql.catalog.table.LoadedTable;
import dev.flinkpravega.sql.catalog.table.TableOptions;
import dev.flinkpravega.sql.catalog.table.TableWithCredentials;
import dev.flinkpravega.sql.catalog.table.Tables;
import dev.flinkpravega.sql.codec.EventSnapshots;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.options.CatalogOptions;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.MergeRule;
import java.time.Instant;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.factories.FactoryUtil;

/**
 * Defines the tables that show a table's history: the table as of a time, and the read-only {@code
 * name$snapshots} and {@code name$changes}.
 */
@Internal
public final class HistoryTables {
  private static final Pattern NAME =
      Pattern.compile(
          "(?is)(.+)\\$(" + CatalogOptions.SNAPSHOTS + "|" + CatalogOptions.CHANGES + ")");
  private static final String KIND = "row_kind";

  private HistoryTables() {}

  public static Optional<CatalogBaseTable> find(
      CatalogSettings settings, Tables tables, String database, String name) {
    Matcher parts = NAME.matcher(name);
    if (!parts.matches()) {
      return Optional.empty();
    }
    String part = parts.group(2).toLowerCase(Locale.ROOT);
    ObjectPath owner = new ObjectPath(database, parts.group(1));
    return tables
        .find(owner.getObjectName())
        .map(
            table ->
                part.equals(CatalogOptions.SNAPSHOTS)
                    ? snapshots(settings, owner, table)
                    : changes(settings, owner, table));
  }

  private static CatalogBaseTable snapshots(
      CatalogSettings settings, ObjectPath owner, LoadedTable found) {
    CatalogTable table =
        CatalogTable.newBuilder()
            .schema(Schema.newBuilder().fromRowDataType(SnapshotRows.COLUMNS).build())
            .options(Map.of(PravegaOptions.SCAN_STREAMS.key(), found.onlyStream(owner).toString()))
            .build();
    Map<String, String> options =
        new TableOptions(settings, owner.getDatabaseName(), table).effective();
    options.put(CatalogOptions.HISTORY, CatalogOptions.SNAPSHOTS);
    return new TableWithCredentials(table, settings.withCredentials(options));
  }

  /**
   * Defines {@code name$changes}. It has the table's columns but no primary key or watermark,
   * because a key has many changes, and they are not ordered by time.
   */
  private static CatalogBaseTable changes(
      CatalogSettings settings, ObjectPath owner, LoadedTable found) {
    found.onlyStream(owner);
    Schema schema = found.table.getUnresolvedSchema();
    for (Schema.UnresolvedColumn column : schema.getColumns()) {
      if (Set.of(KIND, EventSnapshots.ID, EventSnapshots.TIME).contains(column.getName())) {
        throw new CatalogException(
            "Table '"
                + owner
                + "' has a column `"
                + column.getName()
                + "`, which clashes with a column that $changes adds. Read the changes with"
                + " 'scan.changelog-as-rows' and a metadata column of another name.");
      }
    }
    Map<String, String> options = new HashMap<>(found.table.getOptions());
    options.remove(PravegaOptions.SCAN_CHANGELOG_MODE.key());
    String format = CatalogOptions.resolve(options).getOrDefault(FactoryUtil.FORMAT.key(), "");
    if (schema.getPrimaryKey().isPresent() || !KnownFormat.of(format).isInsertOnly()) {
      options.put(PravegaOptions.SCAN_CHANGELOG_AS_ROWS.key(), "true");
    }
    options.put(CatalogOptions.HISTORY, CatalogOptions.CHANGES);
    Schema.Builder columns =
        Schema.newBuilder()
            .fromColumns(schema.getColumns())
            .columnByMetadata(KIND, DataTypes.STRING().notNull(), true)
            .columnByMetadata(EventSnapshots.ID, DataTypes.BIGINT(), true)
            .columnByMetadata(EventSnapshots.TIME, DataTypes.TIMESTAMP_LTZ(3), true);
    if (new MergeRule(options).merges()) {
      // These columns are named after the event's fields, which no table column can be.
      columns.columnByMetadata(
          MergeRule.WHOLE_FIELD, DataTypes.BOOLEAN(), TableDecoding.MARKS.get(0), true);
      columns.columnByMetadata(
          MergeRule.COLUMNS_FIELD, DataTypes.STRING(), TableDecoding.MARKS.get(1), true);
    }
    CatalogTable table = CatalogTable.newBuilder().schema(columns.build()).build();
    return new TableWithCredentials(table, settings.withCredentials(options));
  }

  /**
   * Returns the table as of a time: the rows of that time, with the current columns and options.
   */
  public static CatalogBaseTable asOf(
      CatalogSettings settings,
      PravegaConnection connection,
      ObjectPath path,
      LoadedTable found,
      Instant time,
      ZoneId zone) {
    long snapshot;
    try (History history = new History(connection, found.onlyStream(path))) {
      snapshot = history.past(history.state(true)).snapshotAt(time, zone);
    }
    if (!CatalogCaller.willReadThePast()) {
      throw new CatalogException(
          String.format(
              "Flink ignores FOR SYSTEM_TIME AS OF on a table that has an alias or is in a view, and would read the present rows. Give the alias to a subquery, as in (SELECT * FROM `%1$s` FOR SYSTEM_TIME AS OF TIMESTAMP '...') AS a. Or read the snapshot of that time: `%1$s` /*+ OPTIONS('scan.snapshot-id' = '%2$d') */.",
              path.getObjectName(), snapshot));
    }
    return new HintedTable(
        ObjectIdentifier.of(settings.name(), path.getDatabaseName(), path.getObjectName()),
        found.table.getUnresolvedSchema(),
        PravegaOptions.SCAN_SNAPSHOT_ID.key(),
        snapshot);
  }
}
