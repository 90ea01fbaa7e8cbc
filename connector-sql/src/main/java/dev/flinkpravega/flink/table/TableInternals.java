package dev.flinkpravega.flink.table;

import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.runtime.connector.source.ScanRuntimeProviderContext;
import org.apache.flink.table.types.logical.CharType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.types.logical.utils.LogicalTypeDuplicator;
import org.apache.flink.table.types.logical.utils.LogicalTypeUtils;
import org.apache.flink.table.utils.EncodingUtils;
import org.jspecify.annotations.Nullable;

/** The helpers of Flink's table modules that the connector uses though they are not API. */
@Internal
public final class TableInternals {
  private TableInternals() {}

  /** What a format needs to make a decoder. It takes no planner, so any code can read a table. */
  public static DynamicTableSource.Context decodingContext() {
    return ScanRuntimeProviderContext.INSTANCE;
  }

  public static int getPrecision(LogicalType type) {
    return LogicalTypeChecks.getPrecision(type);
  }

  public static int getScale(LogicalType type) {
    return LogicalTypeChecks.getScale(type);
  }

  public static int getLength(LogicalType type) {
    return LogicalTypeChecks.getLength(type);
  }

  public static boolean hasNested(LogicalType type, Predicate<LogicalType> condition) {
    return LogicalTypeChecks.hasNested(type, condition);
  }

  /** The class of a type's values inside a {@code RowData}. */
  public static Class<?> internalClass(LogicalType type) {
    return LogicalTypeUtils.toInternalConversionClass(type);
  }

  /** The literal {@code ''} has a type that cannot be declared; a view may well select it. */
  public static LogicalType declarable(LogicalType whole) {
    return whole.accept(
        new LogicalTypeDuplicator() {
          @Override
          public LogicalType visit(CharType type) {
            return type.getLength() == 0 ? new VarCharType(type.isNullable(), 1) : type;
          }

          @Override
          public LogicalType visit(VarCharType type) {
            return type.getLength() == 0 ? new VarCharType(type.isNullable(), 1) : type;
          }
        });
  }

  /** The first of the task manager's {@code io.tmp.dirs}, which a function is not told. */
  public static Path temporaryDirectory(FunctionContext function)
      throws ReflectiveOperationException {
    Field field = FunctionContext.class.getDeclaredField("context");
    field.setAccessible(true);
    return Path.of(
        ((StreamingRuntimeContext) field.get(function))
            .getTaskManagerRuntimeInfo()
            .getTmpDirectories()[0]);
  }

  /** Functions have options only since Flink 2.2. */
  public static Map<String, String> optionsOf(CatalogFunction function) {
    try {
      Map<String, String> options = new HashMap<>();
      ((Map<?, ?>) CatalogFunction.class.getMethod("getOptions").invoke(function))
          .forEach((key, value) -> options.put((String) key, (String) value));
      return options;
    } catch (ReflectiveOperationException e) {
      return Map.of();
    }
  }

  public static String escapeIdentifier(String name) {
    return EncodingUtils.escapeIdentifier(name);
  }

  public static CatalogDatabase database(Map<String, String> properties, @Nullable String comment) {
    return new CatalogDatabaseImpl(properties, comment);
  }

  /** The Java string that a value holds already; null if it has only bytes. */
  public static @Nullable String javaString(StringData value) {
    return value instanceof BinaryStringData
        ? ((BinaryStringData) value).getJavaObject()
        : value.toString();
  }
}
