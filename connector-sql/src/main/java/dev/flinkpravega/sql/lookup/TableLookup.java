package dev.flinkpravega.sql.lookup;

import dev.flinkpravega.flink.FunctionTask;
import dev.flinkpravega.flink.HeldInput;
import dev.flinkpravega.flink.table.RowBytes;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.read.EventDecoding;
import java.nio.file.Path;
import java.util.AbstractCollection;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.LookupFunction;
import org.jspecify.annotations.Nullable;

/** Answers a lookup join from a {@link TableCopy}. */
@Internal
public final class TableLookup extends LookupFunction {
  private static final long serialVersionUID = 1L;

  /** The largest result that is collected in a list. A larger one is a {@link ManyRows}. */
  private static final int MOST_LISTED = 64;

  private final ScanSettings settings;
  private final LookupColumns columns;
  private final long memory;
  private final boolean follows;
  private final boolean shuffled;

  private transient @Nullable TableCopy copy;
  private transient @Nullable RowBytes bytes;

  /**
   * Creates the lookup function.
   *
   * @param follows whether the copy keeps reading new events after it has loaded
   * @param shuffled whether Flink was given the columns' partitioner, which it may still ignore
   */
  public TableLookup(
      ScanSettings settings,
      LookupColumns columns,
      long memory,
      boolean follows,
      boolean shuffled) {
    TableInternals.requireTemporaryDirectory();
    this.settings = settings;
    this.columns = columns;
    this.memory = memory;
    this.follows = follows;
    this.shuffled = shuffled;
  }

  @Override
  public void open(FunctionContext context) throws Exception {
    MetricGroup metrics = context.getMetricGroup().addGroup("pravega");
    RuntimeContext runtime = TableInternals.runtimeOf(context);
    TaskInfo task = runtime.getTaskInfo();
    Path directory = TableInternals.temporaryDirectory(context);
    bytes = new RowBytes(columns.type);
    TableCopy started =
        new TableCopy(
            settings,
            EventDecoding.open(columns.decoder, settings, metrics),
            columns.key.isEmpty()
                ? new KeylessRows(columns, memory, directory)
                : new KeyedRows(columns, memory, directory),
            shuffled && FunctionTask.followsCustomShuffle(runtime)
                ? new Share(
                    columns.sought,
                    task.getIndexOfThisSubtask(),
                    task.getNumberOfParallelSubtasks())
                : Share.whole(columns.sought));
    copy = started;
    started.start(follows, follows ? HeldInput.of(runtime).orElse(null) : null, metrics);
  }

  @Override
  public Collection<RowData> lookup(RowData arguments) {
    GenericRowData values = (GenericRowData) arguments;
    Object wanted = columns.sought.ofArguments(values);
    if (wanted == null) {
      return List.of();
    }
    TableCopy table = Objects.requireNonNull(copy);
    if (!columns.findsOneRow()) {
      List<RowData> first = new ArrayList<>();
      table.visit(wanted, row -> first.add(resultOf(row)) && first.size() <= MOST_LISTED);
      return first.size() <= MOST_LISTED ? first : new ManyRows(table, wanted);
    }
    byte[] found = table.get(wanted);
    if (found == null) {
      return List.of();
    }
    RowData row = Objects.requireNonNull(bytes).rowOf(found);
    return columns.meetsFurtherEqualities(row, values) ? List.of(columns.resultOf(row)) : List.of();
  }

  private RowData resultOf(byte[] row) {
    return columns.resultOf(Objects.requireNonNull(bytes).rowOf(row));
  }

  @Override
  public void close() {
    if (copy != null) {
      copy.close();
    }
  }

  /** A large result. Flink consumes it with {@link #forEach}, which decodes one row at a time. */
  private final class ManyRows extends AbstractCollection<RowData> {
    private final TableCopy table;
    private final Object wanted;

    ManyRows(TableCopy table, Object wanted) {
      this.table = table;
      this.wanted = wanted;
    }

    @Override
    public void forEach(Consumer<? super RowData> action) {
      table.visit(
          wanted,
          row -> {
            action.accept(resultOf(row));
            return true;
          });
    }

    @Override
    public boolean isEmpty() {
      return false;
    }

    @Override
    public Iterator<RowData> iterator() {
      return listed().iterator();
    }

    @Override
    public int size() {
      return listed().size();
    }

    private List<RowData> listed() {
      List<RowData> all = new ArrayList<>();
      forEach(all::add);
      return all;
    }
  }
}
