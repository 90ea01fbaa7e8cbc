package dev.flinkpravega.flink.table;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.PlannerConfig;
import org.apache.flink.table.api.TableConfig;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds the steps of {@link ScanRewrites} and {@link WiderProbes} to a session's optimizer, whose
 * own steps stay as they are.
 *
 * <p>A source has to declare its push-downs before it has seen the query, and merely declaring them
 * makes some queries fail: Flink overflows its stack on a long IN list, and mistakes the arguments
 * of {@code COUNT(expression)} for the scan's columns. Flink also has no push-down for a sort.
 * These steps see the plan, and offer a source only what is safe. If they cannot run, a scan reads
 * everything.
 */
@Internal
public final class OptimizerSteps implements PlannerConfig {
  private static final Logger LOG = LoggerFactory.getLogger(OptimizerSteps.class);
  private static final String CONFIG = "org.apache.flink.table.planner.calcite.CalciteConfig";
  private static final String PROGRAMS = PlannerObject.PLAN + "optimize.program.";

  private interface Step {
    void apply(PlannerObject root) throws ReflectiveOperationException;
  }

  private interface Rewrite {
    Object rootAfter(PlannerObject root) throws ReflectiveOperationException;
  }

  private final TableConfig session;

  private OptimizerSteps(TableConfig session) {
    this.session = session;
  }

  /** Adds the steps, unless the session already has a planner configuration. */
  public static void addTo(ReadableConfig session) {
    if (session instanceof TableConfig
        && PlannerConfig.EMPTY_CONFIG.equals(((TableConfig) session).getPlannerConfig())) {
      ((TableConfig) session).setPlannerConfig(new OptimizerSteps((TableConfig) session));
    }
  }

  @Override
  public <T extends PlannerConfig> Optional<T> unwrap(Class<T> type) {
    if (!type.getName().equals(CONFIG)) {
      return PlannerConfig.super.unwrap(type);
    }
    try {
      Object usual =
          PlannerObject.of(PlannerObject.of(type).load(CONFIG + "$").getField("MODULE$").get(null))
              .call("DEFAULT")
              .get();
      return Optional.of(
          proxy(
              type,
              (self, method, arguments) -> {
                boolean batch = method.getName().equals("getBatchProgram");
                try {
                  if (batch || method.getName().equals("getStreamProgram")) {
                    Object program = program(PlannerObject.of(type), batch);
                    return PlannerObject.of(method.getReturnType()).call("apply", program).get();
                  }
                } catch (ReflectiveOperationException e) {
                  warn(e);
                }
                return method.invoke(usual, arguments);
              }));
    } catch (ReflectiveOperationException e) {
      warn(e);
      return Optional.empty();
    }
  }

  private Object program(PlannerObject planner, boolean batch) throws ReflectiveOperationException {
    PlannerObject program =
        PlannerObject.of(
                planner.load(PROGRAMS + (batch ? "FlinkBatchProgram" : "FlinkStreamProgram")))
            .call("buildProgram", session);
    Class<?> step = planner.load(PROGRAMS + "FlinkOptimizeProgram");
    program.call(
        "addBefore", "decorrelate", "pravega_probes", rewriting(step, WiderProbes::narrow));
    if (batch) {
      program.call(
          "addBefore",
          "physical_rewrite",
          "pravega_aggregates",
          of(step, ScanRewrites::aggregates));
      program.call("addLast", "pravega_first_rows", of(step, ScanRewrites::firstRows));
    }
    program.call("addLast", "pravega_filters", of(step, ScanRewrites::filters));
    return program.get();
  }

  /**
   * Wraps a step that changes the plan in place. It changes one scan at a time, so a failure leaves
   * a valid plan.
   */
  private static Object of(Class<?> type, Step step) {
    return rewriting(
        type,
        root -> {
          step.apply(root);
          return root.get();
        });
  }

  private static Object rewriting(Class<?> type, Rewrite step) {
    return proxy(
        type,
        (self, method, arguments) -> {
          if (!method.getName().equals("optimize")) {
            return method.invoke(step, arguments);
          }
          try {
            return step.rootAfter(PlannerObject.of(arguments[0]));
          } catch (ReflectiveOperationException e) {
            warn(e);
          }
          return arguments[0];
        });
  }

  static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  private static void warn(ReflectiveOperationException cause) {
    LOG.warn(
        "Cannot read the plan in this version of Flink, so scans may skip less data than "
            + "they could.",
        cause);
  }
}
