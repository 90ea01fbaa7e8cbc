package dev.flinkpravega.sql;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.flink.table.functions.ScalarFunction;

/** The SQL function {@code gate(n)}: gives n, but not before the test opens the gate. */
public final class Gate extends ScalarFunction {
  /** For {@code @ResourceLock}: one test at a time can use this function. */
  public static final String LOCK = "Gate";

  private static final long serialVersionUID = 1L;
  // The cluster runs in the test's JVM.
  private static volatile CountDownLatch open = new CountDownLatch(0);
  private static volatile boolean reached;

  public static void close(SqlSession sql) {
    open = new CountDownLatch(1);
    reached = false;
    sql.tables().dropTemporarySystemFunction("gate");
    sql.tables().createTemporarySystemFunction("gate", Gate.class);
  }

  /** Whether a row has come since the gate was closed. */
  public static boolean isReached() {
    return reached;
  }

  public static void open() {
    open.countDown();
  }

  public Integer eval(Integer value) throws InterruptedException {
    reached = true;
    if (!open.await(2, TimeUnit.MINUTES)) {
      throw new IllegalStateException("The gate was never opened.");
    }
    return value;
  }

  @Override
  public boolean isDeterministic() {
    return false;
  }
}
