package dev.flinkpravega.localflink;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.ScratchDirectory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;

/**
 * A standalone Flink cluster on loopback, each part in a process of its own. The processes and
 * their directory go when the cluster is closed or this JVM ends, however it ends.
 */
public final class FlinkCluster implements AutoCloseable {
  static final Duration START_TIMEOUT = Duration.ofMinutes(3);

  private final ScratchDirectory home = new ScratchDirectory("local-flink");
  private final Rest rest = new Rest(ChildProcess.freePort());
  private final boolean highlyAvailable;
  private final List<ChildProcess> processes = new CopyOnWriteArrayList<>();
  private final List<ChildProcess> taskManagers = new CopyOnWriteArrayList<>();
  private final AtomicInteger logNumber = new AtomicInteger();
  private final Flink flink;
  private final Flink.ProcessSettings settings;
  private final Map<String, String> environment;
  private final int gatewayPort = ChildProcess.freePort();
  private volatile ChildProcess jobManager;

  private FlinkCluster(Builder builder) throws IOException {
    flink = builder.flink;
    highlyAvailable = builder.config.containsKey("high-availability.type");
    environment = Map.copyOf(builder.environment);
    settings =
        new Flink.ProcessSettings(
            builder.jvmOptions, builder.optimizingCompiler, builder.taskHeapMegabytes);
    for (String directory : List.of("conf", "lib", "log", "plugins", "tmp")) {
      Files.createDirectory(home().resolve(directory));
    }
    flink.install(home());
    for (Path jar : builder.jars) {
      Files.createSymbolicLink(home().resolve("lib").resolve(jar.getFileName()), jar.toRealPath());
    }
    for (Path jar : builder.plugins) {
      Path folder =
          Files.createDirectories(home().resolve("plugins").resolve(jar.getFileName() + ".d"));
      Files.createSymbolicLink(folder.resolve(jar.getFileName()), jar.toRealPath());
    }
    writeConfiguration(builder);
    jobManager = start(Program.JOB_MANAGER);
  }

  public static Builder builder(Flink flink) {
    return new Builder(flink);
  }

  /** Holds conf/, lib/, log/, checkpoints/ and savepoints/, and any file of the caller's. */
  public Path home() {
    return home.path();
  }

  /** The job manager's REST endpoint. */
  public Rest rest() {
    return rest;
  }

  public Job job(String id) {
    return new Job(rest, id, () -> jobManager.log());
  }

  /** Every job that the present job manager knows. */
  public List<Job> jobs() {
    List<Job> jobs = new ArrayList<>();
    rest.get("/jobs").path("jobs").forEach(job -> jobs.add(job(job.path("id").asText())));
    return jobs;
  }

  public ChildProcess jobManager() {
    return jobManager;
  }

  /** The task managers that are alive, paused ones included. */
  public List<ChildProcess> taskManagers() {
    return taskManagers.stream().filter(ChildProcess::isAlive).collect(Collectors.toList());
  }

  /** The ids of the job managers, task managers and gateways that are alive. */
  public List<Long> pids() {
    return processes.stream()
        .filter(ChildProcess::isAlive)
        .map(ChildProcess::pid)
        .collect(Collectors.toList());
  }

  /** Starts one more task manager, without waiting for it. */
  public ChildProcess startTaskManager() {
    return startTaskManager(Map.of());
  }

  /** The same, with these environment variables for it alone. */
  public ChildProcess startTaskManager(Map<String, String> variables) {
    ChildProcess taskManager = start(Program.TASK_MANAGER, variables);
    taskManagers.add(taskManager);
    return taskManager;
  }

  /**
   * Kills the job manager and starts another on the same ports. Only high availability keeps its
   * jobs.
   */
  public void restartJobManager() {
    jobManager.close();
    jobManager = start(Program.JOB_MANAGER);
    awaitTaskManagers(0);
  }

  /**
   * Starts a job manager on other ports and waits until it leads, which it can only once the
   * present one has fallen silent. From then on, {@link #rest} talks to it.
   */
  public void startSuccessor() {
    if (!highlyAvailable) {
      throw new IllegalStateException("This cluster was not built with highlyAvailable()");
    }
    int port = ChildProcess.freePort();
    try {
      Path config = home().resolve("conf/config.yaml");
      Files.writeString(
          config,
          Files.readString(config).replace("\nrest.port: " + rest.port(), "\nrest.port: " + port));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    rest.moveTo(port);
    jobManager = start(Program.JOB_MANAGER);
    // Before that, it passes requests on to the silent leader.
    jobManager.await(
        "lead", START_TIMEOUT, () -> jobManager.log().contains("was granted leadership"));
    awaitTaskManagers(0);
  }

  /** Waits until the job manager answers and has at least this many task managers. */
  public void awaitTaskManagers(int count) {
    jobManager.await("start", START_TIMEOUT, () -> rest.answers("/overview"));
    ChildProcess awaited = count == 0 ? jobManager : taskManagers.get(taskManagers.size() - 1);
    awaited.await(
        "join", START_TIMEOUT, () -> rest.get("/overview").path("taskmanagers").asInt() >= count);
  }

  /** Starts the SQL Gateway on the port that the cluster's configuration names. */
  public Gateway startGateway() {
    return startGateway(gatewayPort);
  }

  private Gateway startGateway(int port) {
    Rest gateway = new Rest(port);
    if (gateway.answers("/v2/info")) {
      throw new IllegalStateException("A gateway is already running on port " + port + ".");
    }
    return new Gateway(
        start(Program.SQL_GATEWAY, "-Dsql-gateway.endpoint.rest.port=" + port), gateway, this);
  }

  /** Starts a SQL Gateway beside the others, on a port of its own. */
  public Gateway startFurtherGateway() {
    return startGateway(ChildProcess.freePort());
  }

  /** The command for Flink's SQL client with these arguments, for the caller to start. */
  public ProcessBuilder sqlClient(String... arguments) {
    ProcessBuilder command = command(Program.SQL_CLIENT, newLog("sql_client"));
    command.command().addAll(List.of(arguments));
    command.command().addAll(List.of("--history", home().resolve("sql-history").toString()));
    return command;
  }

  /** Runs Flink's SQL client to its end and returns what it printed, errors included. */
  public String runSqlClient(Duration timeout, String... arguments) {
    return run("The SQL client", sqlClient(arguments), timeout);
  }

  /** Runs {@code bin/flink} to its end and returns what it printed. */
  public String runCommandLine(Duration timeout, String... arguments) {
    ProcessBuilder command = command(Program.COMMAND_LINE, newLog("command_line"));
    command.command().addAll(List.of(arguments));
    return run("bin/flink", command, timeout);
  }

  private String run(String name, ProcessBuilder command, Duration timeout) {
    try (ChildProcess program = ChildProcess.startGuarded(name, command, newLog("output"))) {
      if (program.awaitExit(timeout) != 0) {
        throw new IllegalStateException(name + " failed:\n" + program.log());
      }
      return program.log();
    }
  }

  /** The logs of every job manager, task manager and gateway so far. */
  public String logs() {
    return processes.stream().map(ChildProcess::log).collect(Collectors.joining("\n"));
  }

  @Override
  public void close() {
    processes.forEach(ChildProcess::close);
    home.close();
  }

  private ChildProcess start(Program program, String... arguments) {
    return start(program, Map.of(), arguments);
  }

  private ChildProcess start(Program program, Map<String, String> variables, String... arguments) {
    String name = program.name().toLowerCase(Locale.ROOT);
    Path log = newLog(name);
    ProcessBuilder command = command(program, log);
    command.command().addAll(List.of(arguments));
    command.environment().putAll(variables);
    ChildProcess process = ChildProcess.startGuarded(name, command, log);
    processes.add(process);
    return process;
  }

  private Path newLog(String name) {
    return home().resolve("log").resolve(name + "-" + logNumber.incrementAndGet() + ".log");
  }

  private ProcessBuilder command(Program program, Path log) {
    try {
      ProcessBuilder command = flink.command(program, home(), log, settings);
      command.environment().keySet().removeIf(name -> name.matches("FLINK_(?!PID_DIR).*"));
      command.environment().put("FLINK_CONF_DIR", home().resolve("conf").toString());
      command.environment().put("FLINK_PLUGINS_DIR", home().resolve("plugins").toString());
      command.environment().putAll(environment);
      return command;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void writeConfiguration(Builder builder) throws IOException {
    Map<String, Object> config = new LinkedHashMap<>();
    for (String key :
        List.of(
            "jobmanager.bind-host",
            "jobmanager.rpc.address",
            "taskmanager.bind-host",
            "taskmanager.host",
            "rest.address",
            "rest.bind-address",
            "sql-gateway.endpoint.rest.address",
            "sql-gateway.endpoint.rest.bind-address")) {
      config.put(key, "127.0.0.1");
    }
    config.put("jobmanager.rpc.port", ChildProcess.freePort());
    config.put("rest.port", rest.port());
    config.put("sql-gateway.endpoint.rest.port", gatewayPort);
    config.put("execution.target", "remote");
    config.put("cluster.registration.error-delay", "200 ms");
    config.put("io.tmp.dirs", home().resolve("tmp"));
    config.put("web.tmpdir", home().resolve("tmp"));
    config.put("execution.checkpointing.dir", home().resolve("checkpoints").toUri());
    config.put("execution.checkpointing.savepoint-dir", home().resolve("savepoints").toUri());
    config.put("taskmanager.numberOfTaskSlots", builder.slots);
    config.put("taskmanager.memory.task.heap.size", builder.taskHeapMegabytes + "m");
    config.put("taskmanager.memory.managed.size", 128 * builder.slots + "m");
    config.put("taskmanager.memory.network.min", "128m");
    config.put("taskmanager.memory.network.max", "128m");
    if (highlyAvailable) {
      config.put("high-availability.storageDir", home().resolve("ha").toUri());
      config.put("high-availability.cluster-id", home().getFileName());
    }
    config.putAll(builder.config);
    List<String> lines = new ArrayList<>(List.of(""));
    config.forEach((key, value) -> lines.add(key + ": " + value));
    Files.write(home().resolve("conf/config.yaml"), lines, StandardOpenOption.APPEND);
  }

  /** Settings of a cluster. The defaults suit tests. */
  public static final class Builder {
    private final Flink flink;
    private final List<Path> jars = new ArrayList<>();
    private final List<Path> plugins = new ArrayList<>();
    private final List<String> jvmOptions = new ArrayList<>();
    private final Map<String, String> config = new LinkedHashMap<>();
    private final Map<String, String> environment = new HashMap<>();
    private int taskManagers = 1;
    private int slots = 4;
    private int taskHeapMegabytes = 512;
    private boolean optimizingCompiler;

    private Builder(Flink flink) {
      this.flink = flink;
    }

    /** Puts a jar into lib/. */
    public Builder lib(Path jar) {
      jars.add(jar);
      return this;
    }

    /** Puts a jar into a folder of its own under plugins/. */
    public Builder plugin(Path jar) {
      plugins.add(jar);
      return this;
    }

    /** Keeps jobs and the leader's address in this ZooKeeper, given as host and port. */
    public Builder highlyAvailable(String zooKeeper) {
      return config("high-availability.type", "zookeeper")
          .config("high-availability.zookeeper.quorum", zooKeeper)
          .config("high-availability.zookeeper.client.session-timeout", "8 s")
          .config("high-availability.zookeeper.client.retry-wait", "500 ms")
          .config("high-availability.zookeeper.client.max-retry-attempts", "20");
    }

    /** Sets a key of config.yaml; the value is YAML. */
    public Builder config(String key, String value) {
      config.put(key, value);
      return this;
    }

    /** Sets an environment variable for every process. */
    public Builder environment(String name, String value) {
      environment.put(name, value);
      return this;
    }

    /** Adds a JVM option for every process. */
    public Builder jvmOption(String option) {
      jvmOptions.add(option);
      return this;
    }

    /** Default 1. */
    public Builder taskManagers(int count) {
      taskManagers = count;
      return this;
    }

    /** Slots of each task manager. Default 4. */
    public Builder slots(int count) {
      slots = count;
      return this;
    }

    /** Task heap of each task manager. Default 512. */
    public Builder taskHeapMegabytes(int megabytes) {
      taskHeapMegabytes = megabytes;
      return this;
    }

    /** Turns on the JVM's C2 compiler: more CPU at first, and full speed later. */
    public Builder optimizingCompiler() {
      optimizingCompiler = true;
      return this;
    }

    /** Returns once every task manager has joined. */
    public FlinkCluster start() {
      FlinkCluster cluster;
      try {
        cluster = new FlinkCluster(this);
      } catch (IOException e) {
        throw new UncheckedIOException("Could not install " + flink, e);
      }
      try {
        for (int i = 0; i < taskManagers; i++) {
          cluster.startTaskManager();
        }
        cluster.awaitTaskManagers(taskManagers);
        return cluster;
      } catch (RuntimeException e) {
        cluster.close();
        throw e;
      }
    }
  }
}
