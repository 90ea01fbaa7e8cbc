package dev.flinkpravega.sql.lookup;

import java.io.Serializable;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** The lookup values that a shuffle sends to one subtask. A share is never stored. */
@Internal
public final class Share {
  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

  private final LookupKey sought;
  private final int subtask;
  private final int subtasks;

  Share(LookupKey sought, int subtask, int subtasks) {
    this.sought = sought;
    this.subtask = subtask;
    this.subtasks = subtasks;
  }

  static Share whole(LookupKey sought) {
    return new Share(sought, 0, 1);
  }

  Share widened() {
    return whole(sought);
  }

  boolean isWhole() {
    return subtasks == 1;
  }

  boolean has(Object value) {
    return isWhole() || subtaskOf(value, subtasks) == subtask;
  }

  boolean hasRow(RowData row) {
    return isWhole() || subtaskOf(sought.ofRow(row), subtasks) == subtask;
  }

  /** The hash codes of a {@code Long} and a {@code String} are the same in every JVM. */
  private static int subtaskOf(@Nullable Object value, int subtasks) {
    return (int) ((((Objects.hashCode(value) * GOLDEN_RATIO) >>> 32) * subtasks) >>> 32);
  }

  /** Sends each lookup to the subtask whose share includes its value. */
  public static final class Partitioner implements Serializable {
    private static final long serialVersionUID = 1L;

    private final LookupKey sought;

    Partitioner(LookupKey sought) {
      this.sought = sought;
    }

    public int partition(RowData arguments, int subtasks) {
      return subtaskOf(sought.ofArguments((GenericRowData) arguments), subtasks);
    }
  }
}
