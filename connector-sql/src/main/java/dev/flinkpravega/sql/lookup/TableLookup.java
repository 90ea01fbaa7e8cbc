package dev.flinkpravega.sql.lookup;

import dev.flinkpravega.flink.HeldInput;
import dev.flinkpravega.flink.table.RowBytes;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.read.EventDecoding;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.keyed.SpillingMap;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.LookupFunction;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Answers a lookup join from a {@link TableCopy}. */
@Internal
public final class TableLookup extends LookupFunction {
  private static final long serialVersionUID = 1L;

  private final ScanSettings settings;
  private final EventDecoder<RowData> decoder;
  private final RowType type;
  private final LookupKey key;
  // Flink leaves every equality of the join's condition to the lookup.
  private final LookupKey further;
  private final long memory;
  private final boolean follows;

  private transient @Nullable TableCopy copy;

  /**
   * @param columns the physical columns that the query reads; its metadata follows them
   * @param lookedUp the fields among those that a lookup gives values for
   * @param follows whether the copy takes in what is written after its start
   */
  public TableLookup(
      String table,
      ScanSettings settings,
      TableDecoding decoding,
      List<Integer> columns,
      List<String> metadataKeys,
      int[][] lookedUp,
      long memory,
      boolean follows) {
    TableInternals.requireTemporaryDirectory();
    this.settings = settings;
    this.memory = memory;
    this.follows = follows;
    decoder = decoding.decoder(columns, metadataKeys);
    type = (RowType) decoding.rowType(columns, metadataKeys).getLogicalType();
    TableShape shape = decoding.shape();
    List<Integer> fields =
        Arrays.stream(lookedUp).map(path -> path[0]).collect(Collectors.toList());
    List<Integer> keyFields =
        shape.primaryKey().stream().map(columns::indexOf).collect(Collectors.toList());
    if (!fields.containsAll(keyFields)) {
      RowType.RowField lacking =
          shape.primaryKey().stream()
              .filter(column -> !fields.contains(columns.indexOf(column)))
              .map(shape.rowType().getFields()::get)
              .findFirst()
              .orElseThrow();
      throw OptionReader.refusal(
          "A lookup join finds a row of table '%1$s' by its whole PRIMARY KEY (%2$s), and Flink"
              + " gives it no value for `%3$s`. The join's condition needs an equality between"
              + " `%3$s` and a value of type %4$s. For a value x of a wider type, write"
              + " CAST(x AS %4$s) = `%3$s` AND CAST(x AS %4$s) = x. Or write the rows to a table"
              + " that has the key you need.",
          table,
          shape.primaryKey().stream()
              .map(shape.rowType().getFieldNames()::get)
              .collect(Collectors.joining(", ")),
          lacking.getName(),
          lacking.getType().copy(true).asSummaryString());
    }
    if (Arrays.stream(lookedUp)
        .anyMatch(
            path -> path.length > 1 || !type.getTypeAt(path[0]).is(LogicalTypeFamily.PREDEFINED))) {
      throw OptionReader.refusal(
          "A lookup join with table '%s' compares only atomic columns. Leave rows, arrays and maps out of its equalities.",
          table);
    }
    List<Integer> others = new ArrayList<>(fields);
    others.removeAll(keyFields);
    key =
        new LookupKey(
            type, keyFields, keyFields.stream().map(fields::indexOf).collect(Collectors.toList()));
    further =
        new LookupKey(
            type, others, others.stream().map(fields::indexOf).collect(Collectors.toList()));
  }

  @Override
  public void open(FunctionContext context) throws Exception {
    MetricGroup metrics = context.getMetricGroup().addGroup("pravega");
    TableCopy started =
        new TableCopy(
            settings,
            EventDecoding.open(decoder, settings, metrics),
            key,
            new RowBytes(type),
            new SpillingMap(memory, TableInternals.temporaryDirectory(context)));
    copy = started;
    started.start(
        follows,
        follows ? HeldInput.of(TableInternals.runtimeOf(context)).orElse(null) : null,
        metrics);
  }

  @Override
  public Collection<RowData> lookup(RowData arguments) {
    GenericRowData values = (GenericRowData) arguments;
    Object wanted = key.ofArguments(values);
    RowData row = wanted == null ? null : Objects.requireNonNull(copy).get(wanted);
    return row != null && (further.isEmpty() || matches(row, values)) ? List.of(row) : List.of();
  }

  private boolean matches(RowData row, GenericRowData values) {
    Object wanted = further.ofArguments(values);
    return wanted != null && wanted.equals(further.ofRow(row));
  }

  @Override
  public void close() {
    if (copy != null) {
      copy.close();
    }
  }
}
