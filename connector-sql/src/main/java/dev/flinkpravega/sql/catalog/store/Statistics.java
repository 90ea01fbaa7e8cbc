package dev.flinkpravega.sql.catalog.store;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.stats.CatalogColumnStatistics;
import org.apache.flink.table.catalog.stats.CatalogColumnStatisticsDataBase;
import org.apache.flink.table.catalog.stats.CatalogColumnStatisticsDataBinary;
import org.apache.flink.table.catalog.stats.CatalogColumnStatisticsDataBoolean;
import org.apache.flink.table.catalog.stats.CatalogColumnStatisticsDataDate;
import org.apache.flink.table.catalog.stats.CatalogColumnStatisticsDataDouble;
import org.apache.flink.table.catalog.stats.CatalogColumnStatisticsDataLong;
import org.apache.flink.table.catalog.stats.CatalogColumnStatisticsDataString;
import org.apache.flink.table.catalog.stats.CatalogTableStatistics;
import org.apache.flink.table.catalog.stats.Date;
import org.jspecify.annotations.Nullable;

/** The results of ANALYZE TABLE for one definition, and their stored form. Immutable. */
@Internal
public final class Statistics {
  public static final Statistics UNKNOWN =
      new Statistics(CatalogTableStatistics.UNKNOWN, CatalogColumnStatistics.UNKNOWN);
  private static final int VERSION = 1;

  public final CatalogTableStatistics table;
  public final CatalogColumnStatistics columns;

  public Statistics(CatalogTableStatistics table, CatalogColumnStatistics columns) {
    this.table = table;
    this.columns = columns;
  }

  /**
   * Returns these statistics without the minimum and maximum of numeric columns. From those, a
   * streaming plan may conclude that a SUM only grows, and give wrong results once a value lies
   * outside the range.
   */
  public Statistics withoutRanges() {
    Map<String, CatalogColumnStatisticsDataBase> open =
        new HashMap<>(columns.getColumnStatisticsData());
    open.replaceAll(
        (name, data) -> {
          if (data instanceof CatalogColumnStatisticsDataLong) {
            return new CatalogColumnStatisticsDataLong(
                null, null, ((CatalogColumnStatisticsDataLong) data).getNdv(), data.getNullCount());
          }
          return data instanceof CatalogColumnStatisticsDataDouble
              ? new CatalogColumnStatisticsDataDouble(
                  null,
                  null,
                  ((CatalogColumnStatisticsDataDouble) data).getNdv(),
                  data.getNullCount())
              : data;
        });
    return new Statistics(table, new CatalogColumnStatistics(open, columns.getProperties()));
  }

  byte[] toBytes() {
    StoredWriter out =
        new StoredWriter(VERSION)
            .putLong(table.getRowCount())
            .putInt(table.getFileCount())
            .putLong(table.getTotalSize())
            .putLong(table.getRawDataSize());
    Fields.putMap(out, table.getProperties());
    out.putInt(columns.getColumnStatisticsData().size());
    new TreeMap<>(columns.getColumnStatisticsData())
        .forEach((name, data) -> write(out.putString(name), data));
    Fields.putMap(out, columns.getProperties());
    return out.finish();
  }

  private static void write(StoredWriter out, CatalogColumnStatisticsDataBase data) {
    if (data instanceof CatalogColumnStatisticsDataLong) {
      var of = (CatalogColumnStatisticsDataLong) data;
      put(out.putString("long"), of.getMin(), of.getMax(), of.getNdv());
    } else if (data instanceof CatalogColumnStatisticsDataDouble) {
      var of = (CatalogColumnStatisticsDataDouble) data;
      put(out.putString("double"), of.getMin(), of.getMax(), of.getNdv());
    } else if (data instanceof CatalogColumnStatisticsDataString) {
      var of = (CatalogColumnStatisticsDataString) data;
      put(out.putString("string"), of.getMaxLength(), of.getAvgLength(), of.getNdv());
    } else if (data instanceof CatalogColumnStatisticsDataBinary) {
      var of = (CatalogColumnStatisticsDataBinary) data;
      put(out.putString("binary"), of.getMaxLength(), of.getAvgLength());
    } else if (data instanceof CatalogColumnStatisticsDataBoolean) {
      var of = (CatalogColumnStatisticsDataBoolean) data;
      put(out.putString("boolean"), of.getTrueCount(), of.getFalseCount());
    } else {
      var of = (CatalogColumnStatisticsDataDate) data;
      put(out.putString("date"), days(of.getMin()), days(of.getMax()), of.getNdv());
    }
    put(out, data.getNullCount());
    Fields.putMap(out, data.getProperties());
  }

  private static void put(StoredWriter out, @Nullable Number... numbers) {
    for (Number number : numbers) {
      out.putBoolean(number != null);
      if (number != null) {
        out.putLong(
            number instanceof Double
                ? Double.doubleToLongBits(number.doubleValue())
                : number.longValue());
      }
    }
  }

  private static @Nullable Long days(@Nullable Date date) {
    return date == null ? null : date.getDaysSinceEpoch();
  }

  static Statistics fromBytes(byte[] bytes) throws IOException {
    StoredReader in = new StoredReader("table statistics", bytes, VERSION);
    CatalogTableStatistics table =
        new CatalogTableStatistics(
            in.getLong(), in.getInt(), in.getLong(), in.getLong(), Fields.getMap(in));
    Map<String, CatalogColumnStatisticsDataBase> columns = new HashMap<>();
    for (int left = in.getCount(); left > 0; left--) {
      columns.put(in.getString(), readColumn(in));
    }
    Statistics statistics =
        new Statistics(table, new CatalogColumnStatistics(columns, Fields.getMap(in)));
    in.finish();
    return statistics;
  }

  private static CatalogColumnStatisticsDataBase readColumn(StoredReader in) throws IOException {
    switch (in.getString()) {
      case "long":
        return new CatalogColumnStatisticsDataLong(
            whole(in), whole(in), whole(in), whole(in), Fields.getMap(in));
      case "double":
        return new CatalogColumnStatisticsDataDouble(
            real(in), real(in), whole(in), whole(in), Fields.getMap(in));
      case "string":
        return new CatalogColumnStatisticsDataString(
            whole(in), real(in), whole(in), whole(in), Fields.getMap(in));
      case "binary":
        return new CatalogColumnStatisticsDataBinary(
            whole(in), real(in), whole(in), Fields.getMap(in));
      case "boolean":
        return new CatalogColumnStatisticsDataBoolean(
            whole(in), whole(in), whole(in), Fields.getMap(in));
      case "date":
        return new CatalogColumnStatisticsDataDate(
            date(in), date(in), whole(in), whole(in), Fields.getMap(in));
      default:
        throw in.corrupt("a column is of no known kind");
    }
  }

  private static @Nullable Long whole(StoredReader in) throws IOException {
    return in.getBoolean() ? in.getLong() : null;
  }

  private static @Nullable Double real(StoredReader in) throws IOException {
    return in.getBoolean() ? Double.longBitsToDouble(in.getLong()) : null;
  }

  private static @Nullable Date date(StoredReader in) throws IOException {
    return in.getBoolean() ? new Date(in.getLong()) : null;
  }
}
