package dev.flinkpravega.sql.lookup;

import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.sql.codec.NestedFields;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.keyed.MergedChanges;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * The fields that a lookup join's copy keeps, and those by which it finds rows. A row holds the
 * columns that the query reads, then those that only the copy needs, then the query's metadata.
 */
@Internal
public final class LookupColumns implements Serializable {
  private static final long serialVersionUID = 1L;

  final EventDecoder<RowData> decoder;
  final RowType type;
  final boolean onlyInserts;

  /**
   * Null without a merge rule. With one, each row ends with the extra fields that the rule needs.
   */
  final @Nullable MergedChanges merged;

  /** The primary key; empty without one. */
  final LookupKey key;

  /**
   * The columns by which rows are found: the primary key if the lookup covers it, and otherwise all
   * the lookup's columns.
   */
  final LookupKey sought;

  /**
   * The lookup's columns beyond {@link #sought}. They must be compared too, because Flink leaves
   * every equality of the join condition to the lookup.
   */
  private final LookupKey further;

  private final boolean findsOneRow;
  private final boolean rowsKeepTheirShare;

  /** The fields that the query reads; null if those are all. */
  private final int @Nullable [] result;

  /**
   * Plans the fields of one lookup join.
   *
   * @param read the physical columns that the query reads
   * @param paths the path of each field if some are nested, else null; only for a table without a
   *     key
   * @param lookedUp the query's fields for which a lookup gives values
   */
  public LookupColumns(
      String table,
      TableDecoding decoding,
      List<Integer> read,
      @Nullable List<int[]> paths,
      List<String> metadataKeys,
      int[][] lookedUp) {
    TableShape shape = decoding.shape();
    List<Integer> columns = new ArrayList<>(read);
    shape.primaryKey().stream().filter(column -> !read.contains(column)).forEach(columns::add);
    int unread = columns.size() - read.size();
    int[] places =
        IntStream.range(0, read.size() + metadataKeys.size())
            .map(field -> field < read.size() ? field : field + unread)
            .toArray();
    merged = shape.merges() ? new MergedChanges(decoding, columns, metadataKeys) : null;
    result = unread == 0 && merged == null ? null : places;
    onlyInserts = shape.onlyInserts();
    RowType whole = (RowType) decoding.rowType(columns, metadataKeys).getLogicalType();
    if (merged != null) {
      type = merged.type;
      decoder = merged.decoder;
    } else {
      type = paths == null ? whole : innerFields(whole, paths);
      decoder =
          paths == null
              ? decoding.decoder(columns, metadataKeys)
              : NestedFields.decoder(decoding, paths, metadataKeys);
    }

    List<Integer> given =
        Arrays.stream(lookedUp).map(path -> places[path[0]]).collect(Collectors.toList());
    List<Integer> keyFields =
        shape.primaryKey().stream().map(columns::indexOf).collect(Collectors.toList());
    check(table, given, keyFields, keyFields.isEmpty() && !onlyInserts && !metadataKeys.isEmpty());
    findsOneRow = !keyFields.isEmpty() && given.containsAll(keyFields);
    List<Integer> soughtFields = findsOneRow ? keyFields : given;
    List<Integer> others = new ArrayList<>(given);
    others.removeAll(soughtFields);
    key = keyOf(keyFields, given);
    sought = keyOf(soughtFields, given);
    further = keyOf(others, given);
    rowsKeepTheirShare = keyFields.isEmpty() || keyFields.containsAll(soughtFields);
  }

  private static RowType innerFields(RowType whole, List<int[]> paths) {
    LogicalType[] types = whole.getChildren().toArray(new LogicalType[0]);
    for (int field = 0; field < paths.size(); field++) {
      for (int depth = 1; depth < paths.get(field).length; depth++) {
        types[field] = types[field].getChildren().get(paths.get(field)[depth]).copy(true);
      }
    }
    return RowType.of(types);
  }

  private void check(
      String table, List<Integer> given, List<Integer> keyFields, boolean retractsMetadata) {
    if (given.isEmpty()) {
      throw OptionReader.refusal(
          "Flink gives the lookup join with table '%s' no value to look up. Its ON clause needs an equality with a column of that table as it is stored. Where the other value is a FLOAT or DOUBLE that cannot tell all of the column's values apart, cast that value to the column's type.",
          table);
    }
    if (Stream.concat(given.stream(), keyFields.stream())
        .anyMatch(field -> !type.getTypeAt(field).is(LogicalTypeFamily.PREDEFINED))) {
      throw OptionReader.refusal(
          "A lookup join with table '%s' compares only atomic columns. Leave rows, arrays and maps out of its equalities and the table's PRIMARY KEY.",
          table);
    }
    if (retractsMetadata) {
      throw OptionReader.refusal(
          "Table '%s' holds changes without a key, and metadata differs between a row and its"
              + " retraction. Leave metadata columns out of the lookup join, or declare a PRIMARY"
              + " KEY.",
          table);
    }
  }

  private LookupKey keyOf(List<Integer> fields, List<Integer> given) {
    return new LookupKey(
        type, fields, fields.stream().map(given::indexOf).collect(Collectors.toList()));
  }

  /**
   * Returns the partitioner for lookups. Empty if an update could move a row to another subtask,
   * which would lack the previous row.
   */
  public Optional<Share.Partitioner> partitioner() {
    return rowsKeepTheirShare ? Optional.of(new Share.Partitioner(sought)) : Optional.empty();
  }

  boolean findsOneRow() {
    return findsOneRow;
  }

  boolean meetsFurtherEqualities(RowData row, GenericRowData values) {
    if (further.isEmpty()) {
      return true;
    }
    Object wanted = further.ofArguments(values);
    return wanted != null && wanted.equals(further.ofRow(row));
  }

  /** The row as the query reads it. */
  RowData resultOf(RowData row) {
    return result == null ? row : ProjectedRowData.from(result).replaceRow(row);
  }
}
