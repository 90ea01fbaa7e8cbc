package dev.flinkpravega.client.history;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** What kind of statement changes a table's rows, and what kind of table that is. Immutable. */
@Internal
public final class RewritePlan implements Serializable {
  private static final long serialVersionUID = 1L;

  final Operation operation;

  /** Null for a table without a key. */
  final @Nullable KeyedTable keys;

  /** Whether rows that an overwrite replaces stay in the stream until they expire. */
  final boolean keepsReplacedRows;

  /** Whether the table has a routing key, whose rows have to stay in order. */
  final boolean ordered;

  public RewritePlan(
      Operation operation, @Nullable KeyedTable keys, boolean keepsReplacedRows, boolean ordered) {
    this.operation = operation;
    this.keys = keys;
    this.keepsReplacedRows = keepsReplacedRows;
    this.ordered = ordered;
  }

  /** Whether the statement's rows are compared with the table's before any is written. */
  public boolean writesDifferences() {
    return keys != null && operation.overwrites();
  }
}
