package dev.flinkpravega.faults;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.Node;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.FlinkCluster;
import dev.flinkpravega.localflink.Gateway;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Session;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The processes: Pravega behind its proxy, a job manager, task managers and a SQL Gateway. */
final class Rig implements AutoCloseable {
  /** Any two of them have the slots for the widest job, so a restart waits for no new JVM. */
  private static final int TASK_MANAGERS = 3;

  private static final Pattern RESOURCE_ID = Pattern.compile("with ResourceID: (\\S+)");

  final boolean isCluster;
  final TableFormat format;
  final Means means;
  final LocalPravega pravega;
  final FlinkCluster flink;
  final Gateway gateway;

  /** Those that are meant to be down. */
  final Set<Node> away = new HashSet<>();

  private final Map<Long, String> resourceIds = new HashMap<>();

  /** If it throws, the JVM must end: that takes the processes along. */
  Rig(Arguments arguments, List<Path> jars) {
    means = new Means(arguments.kinds());
    format = arguments.format;
    isCluster = arguments.cluster;
    LocalPravega.Builder settings =
        arguments.large
            ? LocalPravega.builder().largeCluster()
            : LocalPravega.builder().behindProxy();
    CompletableFuture<LocalPravega> server =
        CompletableFuture.supplyAsync(
            (isCluster
                    ? settings
                        .cluster()
                        .property("tables.compaction.frequency.millis", "500")
                        .property("controller.retention.frequency.minutes", "1")
                        .property("autoScale.cooldown.time.seconds", "10")
                        .property("autoScale.mute.time.seconds", "10")
                    : settings.heapMegabytes(3072).cacheMegabytes(1024))
                ::start);
    FlinkCluster.Builder cluster =
        FlinkCluster.builder(arguments.flink())
            .taskManagers(means.clocks == null ? TASK_MANAGERS : 0)
            .slots(arguments.clients ? CheckedHistory.SLOTS : 2)
            // Much of a run is spent starting JVMs.
            .jvmOption("-XX:+UnlockDiagnosticVMOptions")
            .jvmOption("-XX:-BytecodeVerificationRemote")
            .config("heartbeat.interval", "500 ms")
            .config("heartbeat.timeout", "5 s")
            .config("heartbeat.rpc-failure-threshold", "1")
            .config("cluster.registration.initial-timeout", "500 ms")
            .config("cluster.registration.max-timeout", "1 s")
            .config("cluster.registration.refused-registration-delay", "500 ms")
            .config("taskmanager.slot.timeout", "3 s")
            .config("taskmanager.load-balance.mode", "SLOTS")
            // Small buffers fill quickly under backpressure.
            .config("taskmanager.memory.segment-size", "4kb")
            .config("taskmanager.memory.network.min", "16m")
            .config("taskmanager.memory.network.max", "16m")
            // All state goes to files, where it can be obstructed.
            .config("execution.checkpointing.data-inline-threshold", "0")
            .config("web.refresh-interval", "20")
            .config("rest.cache.checkpoint-statistics.timeout", "20 ms");
    jars.forEach(cluster::lib);
    if (isCluster) {
      // Otherwise Flink holds an election whenever it changes its ZooKeeper server, and one during
      // a
      // one-way split has left it without a leader for good.
      cluster
          .highlyAvailable(server.join().cluster().zooKeeperAddress())
          .config("high-availability.zookeeper.client.tolerate-suspended-connections", "true");
    }
    flink = cluster.start();
    replaceTaskManagers();
    gateway = flink.startGateway();
    flink.awaitTaskManagers(TASK_MANAGERS);
    pravega = server.join();
  }

  String flinkVersion() {
    return flink.rest().get("/overview").path("flink-version").asText();
  }

  /** A session whose current database is the client's scope. */
  Session openCatalog(Gateway through, PlainClient client, Map<String, String> settings) {
    Session opened = through.openSession(settings);
    opened.execute(
        String.format(
            "CREATE CATALOG c WITH ('type' = 'pravega', 'controller-uri' = '%s', 'default-database' = '%s', %s)",
            client.controllerUri(), client.scope(), format.asDefault()));
    opened.execute("USE CATALOG c");
    return opened;
  }

  /** The living task managers that run a part of the job, oldest first. */
  List<ChildProcess> hostsOf(Job job) {
    List<String> ids = new ArrayList<>();
    String path = "/jobs/" + job.id();
    for (JsonNode vertex : flink.rest().get(path).path("vertices")) {
      JsonNode details = flink.rest().get(path + "/vertices/" + vertex.path("id").asText());
      for (JsonNode subtask : details.path("subtasks")) {
        if (List.of("INITIALIZING", "RUNNING").contains(subtask.path("status").asText())) {
          ids.add(subtask.path("taskmanager-id").asText());
        }
      }
    }
    return flink.taskManagers().stream()
        .filter(
            process ->
                ids.contains(resourceIds.computeIfAbsent(process.pid(), pid -> idOf(process))))
        .collect(Collectors.toList());
  }

  /** Whether a task of the job runs whose name has this part. */
  boolean runs(Job job, String task) {
    for (JsonNode vertex : flink.rest().get("/jobs/" + job.id()).path("vertices")) {
      if (vertex.path("name").asText().contains(task) && vertex.at("/tasks/RUNNING").asInt() > 0) {
        return true;
      }
    }
    return false;
  }

  /** Starts a task manager for each that has died. */
  void replaceTaskManagers() {
    for (int living = flink.taskManagers().size(); living < TASK_MANAGERS; living++) {
      if (means.clocks == null) {
        flink.startTaskManager();
      } else {
        means.clocks.startTaskManager(flink);
      }
    }
  }

  /** Starts what has ended by itself, as a supervisor would. */
  void revive() {
    replaceTaskManagers();
    if (isCluster) {
      pravega.cluster().nodes().stream()
          .filter(node -> !node.isAlive() && !away.contains(node))
          .forEach(Node::launch);
      if (!flink.jobManager().isAlive()) {
        flink.restartJobManager();
      }
    }
  }

  /** Waits until every task manager is there, and none has a slot of an earlier job. */
  void awaitIdle() {
    Wait.until(
        "idle task managers",
        () -> {
          replaceTaskManagers();
          JsonNode overview = flink.rest().get("/overview");
          return overview.path("taskmanagers").asInt() == TASK_MANAGERS
              && overview.path("slots-available").equals(overview.path("slots-total"));
        });
  }

  /** How often a sink has written a log of this scope again, its transaction being lost. */
  long replays(String scope) {
    return flink
        .logs()
        .lines()
        .filter(line -> line.contains("Replaying ") && line.contains(scope))
        .count();
  }

  /** Saves every log, and the threads of every process but the gateway. */
  void saveEvidence(Path directory) {
    try (Stream<Path> logs = Files.list(flink.home().resolve("log"))) {
      Files.createDirectories(directory);
      List<Long> pids = new ArrayList<>(List.of(flink.jobManager().pid(), pravega.pid()));
      flink.taskManagers().forEach(process -> pids.add(process.pid()));
      for (long pid : pids) {
        ProcessBuilder dump =
            new ProcessBuilder(ChildProcess.jdkProgram("jstack"), Long.toString(pid));
        try (ChildProcess jstack =
            ChildProcess.start("jstack", dump, directory.resolve("threads-" + pid + ".txt"))) {
          Wait.atMost(Wait.PATIENCE.dividedBy(4), () -> !jstack.isAlive());
        }
      }
      for (Path log : logs.collect(Collectors.toList())) {
        Files.copy(log, directory.resolve(log.getFileName()), StandardCopyOption.REPLACE_EXISTING);
      }
      Files.writeString(directory.resolve("pravega.log"), pravega.log());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    try (means;
        pravega) {
      flink.close();
    }
  }

  private static @Nullable String idOf(ChildProcess taskManager) {
    Matcher id = RESOURCE_ID.matcher(taskManager.log());
    return id.find() ? id.group(1) : null;
  }
}
