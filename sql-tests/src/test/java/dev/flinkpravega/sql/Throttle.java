package dev.flinkpravega.sql;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.table.functions.ScalarFunction;

/** The SQL function {@code throttle(n)}: gives n, but takes 2 ms over it until released. */
public final class Throttle extends ScalarFunction {
  /** For {@code @ResourceLock}: one test at a time can use this function. */
  public static final String LOCK = "Throttle";

  private static final long serialVersionUID = 1L;

  // The cluster runs in the test's JVM.
  private static volatile boolean engaged;

  static void engage(SqlSession sql) {
    engaged = true;
    sql.tables().createFunction("throttle", Throttle.class, true);
  }

  static void release() {
    engaged = false;
  }

  public Integer eval(Integer value) {
    if (engaged) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(2));
    }
    return value;
  }

  @Override
  public boolean isDeterministic() {
    return false;
  }
}
