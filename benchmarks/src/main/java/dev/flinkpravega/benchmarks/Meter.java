package dev.flinkpravega.benchmarks;

import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The clock, and the CPU time of this process and of a server, at one moment. */
final class Meter {
  private final @Nullable ProcessHandle server;
  private final long clientCpu;
  private final long serverCpu;
  private final long nanos;

  Meter(@Nullable ProcessHandle server) {
    this.server = server;
    clientCpu = cpu(ProcessHandle.current());
    serverCpu = server == null ? 0 : cpu(server);
    nanos = System.nanoTime();
  }

  private static long cpu(ProcessHandle process) {
    return process.info().totalCpuDuration().orElseThrow().toNanos();
  }

  /** The figures for this many rows, handled between then and now. */
  Map<Metric, Double> stop(long rows) {
    Map<Metric, Double> figures = new EnumMap<>(Metric.class);
    figures.put(Metric.RATE, rows * 1e6 / (System.nanoTime() - nanos));
    figures.put(Metric.CLIENT_CPU, (cpu(ProcessHandle.current()) - clientCpu) / (double) rows);
    if (server != null) {
      figures.put(Metric.SERVER_CPU, (cpu(server) - serverCpu) / (double) rows);
    }
    return figures;
  }
}
