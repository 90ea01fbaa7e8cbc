package dev.flinkpravega.benchmarks;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.zip.CRC32C;
import org.apache.flink.table.data.RowData;

/** A count and a checksum that does not depend on order. One thread adds; any may read. */
final class Totals {
  // In the middle of an array, so that two threads' totals never share a cache line.
  private static final int COUNT = 16;
  private static final int SUM = 17;

  private final AtomicLongArray cells = new AtomicLongArray(34);
  private final CRC32C crc = new CRC32C();

  static Totals sum(Collection<Totals> parts) {
    Totals all = new Totals();
    parts.forEach(part -> all.add(part.count(), part.cells.get(SUM)));
    return all;
  }

  void addEvent(byte[] event) {
    add(1, crc(event));
  }

  void addEvent(ByteBuffer event) {
    crc.reset();
    crc.update(event);
    add(1, crc.getValue());
  }

  /** Takes in every byte of every column. */
  void addRow(RowData row, List<Column> columns) {
    long hash = 0;
    for (int i = 0; i < columns.size(); i++) {
      hash = (hash + bits(row, i, columns.get(i).type)) * 0x9E3779B97F4A7C15L;
      hash ^= hash >>> 32;
    }
    add(1, hash);
  }

  private long bits(RowData row, int field, Column.Type type) {
    switch (type) {
      case BIGINT:
        return row.getLong(field);
      case INT:
      case DATE:
        return row.getInt(field);
      case MONEY:
        return row.getDecimal(field, Column.MONEY_DIGITS, Column.MONEY_SCALE).toUnscaledLong();
      case DOUBLE:
        return Double.doubleToRawLongBits(row.getDouble(field));
      case STRING:
        return crc(row.getString(field).toBytes());
      default:
        return crc(row.getBinary(field));
    }
  }

  private long crc(byte[] bytes) {
    crc.reset();
    crc.update(bytes, 0, bytes.length);
    return crc.getValue();
  }

  private void add(long count, long hash) {
    cells.setPlain(SUM, cells.getPlain(SUM) + hash);
    cells.setRelease(COUNT, cells.getPlain(COUNT) + count);
  }

  long count() {
    return cells.get(COUNT);
  }

  /** A measurement that lost, repeated or changed a row ends the run. */
  void require(Totals expected) {
    if (count() != expected.count() || cells.get(SUM) != expected.cells.get(SUM)) {
      throw new IllegalStateException("Expected " + expected + ", but found " + this + ".");
    }
  }

  @Override
  public String toString() {
    return count() + " rows with checksum " + Long.toHexString(cells.get(SUM));
  }
}
