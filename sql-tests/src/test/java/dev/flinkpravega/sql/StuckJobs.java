package dev.flinkpravega.sql;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.runtime.client.JobStatusMessage;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.minicluster.MiniCluster;

/** Says in one line what a cluster's unfinished jobs are waiting for. */
final class StuckJobs {
  private static final int FRAMES = 5;

  private StuckJobs() {}

  static String describe(MiniCluster cluster) throws Exception {
    List<String> parts = new ArrayList<>();
    for (JobStatusMessage job : cluster.listJobs().get(10, TimeUnit.SECONDS)) {
      if (!job.getJobState().isGloballyTerminalState()) {
        parts.add("Job " + job.getJobName() + " is " + job.getJobState());
        for (AccessExecutionVertex task :
            cluster
                .getExecutionGraph(job.getJobId())
                .get(10, TimeUnit.SECONDS)
                .getAllExecutionVertices()) {
          parts.add(
              task.getTaskNameWithSubtaskIndex().replaceAll("^(.{20}).*( \\()", "$1$2")
                  + " "
                  + task.getExecutionState());
        }
      }
    }
    Thread.getAllStackTraces()
        .forEach(
            (thread, stack) -> {
              String own =
                  Stream.of(stack)
                      .filter(
                          frame ->
                              frame.getClassName().startsWith("dev.flinkpravega.")
                                  && !frame.getClassName().contains(".shaded."))
                      .limit(FRAMES)
                      .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
                      .collect(Collectors.joining(" < "));
              if (!own.isEmpty() && !thread.equals(Thread.currentThread())) {
                parts.add("a thread at " + own);
              }
            });
    return String.join("; ", new LinkedHashSet<>(parts));
  }
}
