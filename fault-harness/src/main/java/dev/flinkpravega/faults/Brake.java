package dev.flinkpravega.faults;

import java.io.File;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.functions.ScalarFunction;

/** A SQL filter that passes every row, slowly while a file exists. It runs in the task managers. */
@Internal
public final class Brake extends ScalarFunction {
  private static final long serialVersionUID = 1L;
  private static final int ROWS_PER_LOOK = 32;
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(16);

  private int rows;

  /** Takes the keyed operator's count, so that the planner cannot move it before the shuffle. */
  public boolean eval(Long count, String file) {
    if (++rows % ROWS_PER_LOOK == 0 && new File(file).exists()) {
      LockSupport.parkNanos(PAUSE_NANOS);
    }
    return count > 0;
  }

  @Override
  public boolean isDeterministic() {
    return false;
  }
}
