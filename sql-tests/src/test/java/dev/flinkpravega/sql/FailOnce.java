package dev.flinkpravega.sql;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.table.functions.ScalarFunction;

/** The SQL function {@code fail_once(n)}: gives n, but fails its task at each armed n, once. */
public final class FailOnce extends ScalarFunction {
  /** For {@code @ResourceLock}: one test at a time can use this function. */
  public static final String LOCK = "FailOnce";

  private static final long serialVersionUID = 1L;

  // The cluster runs in the test's JVM.
  private static final Set<Integer> ARMED = ConcurrentHashMap.newKeySet();

  public static void arm(SqlSession sql, Integer... values) {
    ARMED.clear();
    ARMED.addAll(Set.of(values));
    sql.tables().createFunction("fail_once", FailOnce.class, true);
  }

  public static int remaining() {
    return ARMED.size();
  }

  public Integer eval(Integer value) {
    if (ARMED.remove(value)) {
      throw new IllegalStateException("The test fails this task at " + value);
    }
    return value;
  }

  @Override
  public boolean isDeterministic() {
    return false;
  }
}
