package dev.flinkpravega.capture;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.TimeType;

/** Brings the database's values and Flink's into one form, in which they can be compared. */
final class Values {
  private Values() {}

  static Object ofFlink(Object value) {
    if (value instanceof Object[]) {
      return Arrays.stream((Object[]) value).map(Values::ofFlink).collect(Collectors.toList());
    }
    if (value instanceof BigDecimal) {
      return ((BigDecimal) value).stripTrailingZeros();
    }
    return value instanceof byte[] ? ByteBuffer.wrap((byte[]) value) : value;
  }

  /** As PostgreSQL's JDBC driver reads the value. */
  static Object ofDatabase(ResultSet row, int column, LogicalType type) throws SQLException {
    if (row.getString(column) == null) {
      return null;
    }
    switch (type.getTypeRoot()) {
      case BOOLEAN:
        return row.getBoolean(column);
      case SMALLINT:
        return row.getShort(column);
      case INTEGER:
        return row.getInt(column);
      case BIGINT:
        return row.getLong(column);
      case CHAR:
      case VARCHAR:
        return row.getString(column);
      case DATE:
        return row.getObject(column, LocalDate.class);
      case TIME_WITHOUT_TIME_ZONE:
        // Older versions of Flink make TIME(0) of every TIME column.
        return row.getObject(column, LocalTime.class)
            .truncatedTo(
                ((TimeType) type).getPrecision() == 0 ? ChronoUnit.SECONDS : ChronoUnit.MILLIS);
      case TIMESTAMP_WITHOUT_TIME_ZONE:
        return row.getObject(column, LocalDateTime.class);
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
        return row.getObject(column, OffsetDateTime.class).toInstant();
      case ARRAY:
        List<Object> items = new ArrayList<>();
        try (ResultSet item = row.getArray(column).getResultSet()) {
          while (item.next()) {
            items.add(ofDatabase(item, 2, type.getChildren().get(0)));
          }
        }
        return items;
      default:
        return ofFlink(row.getObject(column));
    }
  }
}
