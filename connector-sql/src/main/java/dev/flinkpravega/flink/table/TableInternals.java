package dev.flinkpravega.flink.table;

import dev.flinkpravega.flink.FlinkRelease;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.runtime.connector.sink.SinkRuntimeProviderContext;
import org.apache.flink.table.runtime.connector.source.ScanRuntimeProviderContext;
import org.apache.flink.table.types.logical.CharType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.types.logical.utils.LogicalTypeDuplicator;
import org.apache.flink.table.types.logical.utils.LogicalTypeUtils;
import org.apache.flink.table.utils.EncodingUtils;
import org.jspecify.annotations.Nullable;

/**
 * Wraps the helpers of Flink's table modules that the connector uses although they are not public
 * API.
 */
@Internal
public final class TableInternals {
  private TableInternals() {}

  /**
   * Returns the context that a format needs to create a decoder. It needs no planner, so any code
   * can read a table.
   */
  public static DynamicTableSource.Context decodingContext() {
    return ScanRuntimeProviderContext.INSTANCE;
  }

  /** Like {@link #decodingContext}, for an encoder. */
  public static DynamicTableSink.Context encodingContext() {
    return new SinkRuntimeProviderContext(true);
  }

  public static int getPrecision(LogicalType type) {
    return LogicalTypeChecks.getPrecision(type);
  }

  public static int getScale(LogicalType type) {
    return LogicalTypeChecks.getScale(type);
  }

  public static List<String> getFieldNames(LogicalType type) {
    return LogicalTypeChecks.getFieldNames(type);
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

  /**
   * Replaces zero-length string types with VARCHAR(1). The literal {@code ''} has such a type,
   * which a view may select but which cannot be declared.
   */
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

  /** Refuses a statement whose function would fail in {@link #temporaryDirectory}. */
  public static void requireTemporaryDirectory() {
    contextField();
  }

  /**
   * Returns the first of the task manager's {@code io.tmp.dirs}, which Flink does not expose to a
   * function.
   */
  public static Path temporaryDirectory(FunctionContext function) throws IllegalAccessException {
    return Path.of(
        ((StreamingRuntimeContext) runtimeOf(function))
            .getTaskManagerRuntimeInfo()
            .getTmpDirectories()[0]);
  }

  public static RuntimeContext runtimeOf(FunctionContext function) throws IllegalAccessException {
    return (RuntimeContext) contextField().get(function);
  }

  private static Field contextField() {
    try {
      Field field = FunctionContext.class.getDeclaredField("context");
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw missing("FunctionContext#context", "find a directory for a lookup join's file");
    }
  }

  /** Functions have options only since Flink 2.2. */
  public static Map<String, String> optionsOf(CatalogFunction function) {
    if (FlinkRelease.running().isBefore(2, 2)) {
      return Map.of();
    }
    try {
      Map<String, String> options = new HashMap<>();
      ((Map<?, ?>) CatalogFunction.class.getMethod("getOptions").invoke(function))
          .forEach((key, value) -> options.put((String) key, (String) value));
      return options;
    } catch (ReflectiveOperationException e) {
      throw missing("CatalogFunction#getOptions", "store a function's options");
    }
  }

  /**
   * Returns the error for a statement that needs something that the running Flink has renamed or
   * removed.
   */
  static ValidationException missing(String name, String purpose) {
    return new ValidationException(
        String.format(
            "Flink %s lacks %s, so the Pravega connector cannot %s. Run the statement on a version"
                + " of Flink that this version of the connector supports.",
            FlinkRelease.running(), name, purpose));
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
