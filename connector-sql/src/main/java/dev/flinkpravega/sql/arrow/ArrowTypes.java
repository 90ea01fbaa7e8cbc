package dev.flinkpravega.sql.arrow;

import dev.flinkpravega.arrow.Field;
import dev.flinkpravega.arrow.Field.Kind;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.options.OptionReader;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

/** The Arrow type that holds an SQL type. */
final class ArrowTypes {
  /** The most digits of a decimal that Flink holds in a long. */
  static final int LONGEST_IN_A_LONG = 18;

  static final int MILLIS_PER_DAY = 86_400_000;

  private ArrowTypes() {}

  /** Throws {@link UnsupportedOperationException} for a type that Arrow cannot hold. */
  static Field schemaOf(RowType row) {
    Field schema = fieldOf("", row);
    // The outer struct of all columns does not count as a field of the event.
    if (schema.count() > Field.MOST_FIELDS + 1 || schema.depth() > Field.DEEPEST + 1) {
      throw OptionReader.refusal(
          "Format 'pravega-arrow' holds at most %d fields, including nested ones, and"
              + " none more than %d deep. Declare fewer, or choose another 'format'.",
          Field.MOST_FIELDS, Field.DEEPEST);
    }
    return schema;
  }

  static Field fieldOf(String name, LogicalType type) {
    Kind kind = kindOf(type);
    List<LogicalType> children = childrenOf(type);
    switch (kind) {
      case DECIMAL:
        return new Field(
            name,
            kind,
            TableInternals.getPrecision(type),
            TableInternals.getScale(type),
            List.of());
      case TIMESTAMP:
      case INSTANT:
        int digits = Math.max(3, (TableInternals.getPrecision(type) + 2) / 3 * 3);
        return new Field(name, kind, 0, digits, List.of());
      case LIST:
        return Field.of(name, kind, fieldOf("item", children.get(0)));
      case MAP:
        return Field.of(
            name,
            kind,
            Field.of(
                "entries",
                Kind.STRUCT,
                fieldOf("key", children.get(0)),
                fieldOf("value", children.get(1))));
      case STRUCT:
        List<String> names = TableInternals.getFieldNames(type);
        return Field.of(
            name,
            kind,
            IntStream.range(0, names.size())
                .mapToObj(i -> fieldOf(names.get(i), children.get(i)))
                .toArray(Field[]::new));
      default:
        return Field.of(name, kind);
    }
  }

  /** A multiset is a map of its elements to their counts. */
  static List<LogicalType> childrenOf(LogicalType type) {
    return type.is(LogicalTypeRoot.MULTISET)
        ? List.of(type.getChildren().get(0), new IntType())
        : type.getChildren();
  }

  static Kind kindOf(LogicalType type) {
    switch (type.getTypeRoot()) {
      case BOOLEAN:
        return Kind.BOOL;
      case TINYINT:
        return Kind.INT8;
      case SMALLINT:
        return Kind.INT16;
      case INTEGER:
        return Kind.INT32;
      case BIGINT:
        return Kind.INT64;
      case FLOAT:
        return Kind.FLOAT;
      case DOUBLE:
        return Kind.DOUBLE;
      case DECIMAL:
        return Kind.DECIMAL;
      case DATE:
        return Kind.DATE;
      case TIME_WITHOUT_TIME_ZONE:
        return Kind.TIME;
      case TIMESTAMP_WITHOUT_TIME_ZONE:
        return Kind.TIMESTAMP;
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
        return Kind.INSTANT;
      case INTERVAL_YEAR_MONTH:
        return Kind.MONTHS;
      case INTERVAL_DAY_TIME:
        return Kind.DURATION;
      case CHAR:
      case VARCHAR:
        return Kind.STRING;
      case BINARY:
      case VARBINARY:
        return Kind.BINARY;
      case ARRAY:
        return Kind.LIST;
      case MAP:
      case MULTISET:
        return Kind.MAP;
      case ROW:
      case STRUCTURED_TYPE:
        return Kind.STRUCT;
      default:
        throw new UnsupportedOperationException("Arrow has no " + type.asSummaryString());
    }
  }
}
