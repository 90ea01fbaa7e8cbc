package dev.flinkpravega.benchmarks;

import java.io.ByteArrayOutputStream;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * Rows that are made ahead, in Flink's binary form, and come round again. There must be more of
 * them than all the batches of a job hold at once, so that no compressor sees a row twice.
 */
final class PreparedRows implements Rows {
  private static final int RANDOM_BYTES = 730;

  private final String description;
  private final List<Column> columns;
  private final int[] starts;
  private MemorySegment[] bytes;

  PreparedRows(String description, List<Column> columns, Iterator<RowData> rows, int count) {
    this.description = description;
    this.columns = columns;
    RowDataSerializer serializer =
        new RowDataSerializer(
            columns.stream().map(Column::logicalType).toArray(LogicalType[]::new));
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    starts = new int[count + 1];
    for (int i = 0; i < count; i++) {
      BinaryRowData row = serializer.toBinaryRow(rows.next());
      all.writeBytes(
          BinarySegmentUtils.copyToBytes(row.getSegments(), row.getOffset(), row.getSizeInBytes()));
      starts[i + 1] = all.size();
    }
    bytes = new MemorySegment[] {MemorySegmentFactory.wrap(all.toByteArray())};
  }

  /** A number and bytes that are both random, and one of 1,000 keys. */
  static PreparedRows incompressible() {
    Column key = Column.key(Shape.KEY);
    Random random = new Random(1);
    Stream<RowData> rows =
        Stream.generate(
            () -> {
              byte[] payload = new byte[RANDOM_BYTES];
              random.nextBytes(payload);
              return GenericRowData.of(
                  random.nextLong(), key.value(random.nextInt(Column.KEYS)), payload);
            });
    return new PreparedRows(
        "random bytes, about 1 KiB as JSON",
        List.of(Column.of("id", Column.Type.BIGINT), key, Column.of("payload", Column.Type.BYTES)),
        rows.iterator(),
        60_000);
  }

  @Override
  public List<Column> columns() {
    return columns;
  }

  @Override
  public String format() {
    return "json";
  }

  @Override
  public boolean isKeyed() {
    return true;
  }

  @Override
  public RowData row(int row, List<Column> selected) {
    int at = row % (starts.length - 1);
    BinaryRowData data = new BinaryRowData(columns.size());
    data.pointTo(bytes, starts[at], starts[at + 1] - starts[at]);
    return selected.equals(columns)
        ? data
        : ProjectedRowData.from(selected.stream().mapToInt(columns::indexOf).toArray())
            .replaceRow(data);
  }

  /** Frees the rows, so that they do not count as a job's heap. None can be had after this. */
  void discard() {
    bytes = new MemorySegment[0];
  }

  @Override
  public String describe(int rows) {
    return String.format(Locale.ROOT, "%,d rows of %s", rows, description);
  }
}
