package dev.flinkpravega.localflink;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.local.ChildProcess;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs Flink's main classes as its scripts would. Maven has the jars, but no distribution. */
final class MavenFlink extends Flink {
  private static final List<String> OPENED_PACKAGES =
      List.of(
          "java.io",
          "java.lang",
          "java.lang.reflect",
          "java.net",
          "java.nio",
          "java.text",
          "java.time",
          "java.util",
          "java.util.concurrent",
          "java.util.concurrent.atomic",
          "java.util.concurrent.locks",
          "sun.nio.ch");

  private final String minorVersion;

  MavenFlink(String minorVersion) {
    this.minorVersion = minorVersion;
  }

  @Override
  void install(Path home) throws IOException {
    Files.createFile(home.resolve("conf/config.yaml"));
    Files.writeString(home.resolve("conf/log4j.properties"), resource("log4j.properties"));
  }

  @Override
  ProcessBuilder command(Program program, Path home, Path log, ProcessSettings settings)
      throws IOException {
    List<String> command = new ArrayList<>();
    command.add(ChildProcess.jdkProgram("java"));
    OPENED_PACKAGES.forEach(name -> command.add("--add-opens=java.base/" + name + "=ALL-UNNAMED"));
    int heap = program == Program.TASK_MANAGER ? settings.taskHeapMegabytes + 128 : 1024;
    command.addAll(List.of("-Xms256m", "-Xmx" + Math.max(heap, 256) + "m"));
    command.add("-XX:MaxDirectMemorySize=512m");
    if (!settings.optimizingCompiler) {
      command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    }
    command.add("-Dlog.file=" + log);
    command.add("-Dlog4j.configurationFile=" + home.resolve("conf/log4j.properties").toUri());
    command.addAll(settings.jvmOptions);
    command.addAll(List.of("-cp", classPath(program, home), program.mainClass()));
    if (program == Program.JOB_MANAGER || program == Program.TASK_MANAGER) {
      command.addAll(List.of("--configDir", home.resolve("conf").toString()));
    }
    if (program == Program.TASK_MANAGER) {
      // A task manager wants every figure that its script would have derived.
      command.add("-Dtaskmanager.cpu.cores=1");
      command.add("-Dtaskmanager.memory.framework.heap.size=128m");
      command.add("-Dtaskmanager.memory.framework.off-heap.size=128m");
      command.add("-Dtaskmanager.memory.task.off-heap.size=0m");
      command.add("-Dtaskmanager.memory.jvm-metaspace.size=256m");
      command.add("-Dtaskmanager.memory.jvm-overhead.min=192m");
      command.add("-Dtaskmanager.memory.jvm-overhead.max=192m");
    }
    return new ProcessBuilder(command);
  }

  /** As in a distribution, lib/ comes first, in order of name. */
  private String classPath(Program program, Path home) throws IOException {
    List<String> jars = new ArrayList<>();
    try (Stream<Path> lib = Files.list(home.resolve("lib"))) {
      lib.sorted().forEach(jar -> jars.add(jar.toString()));
    }
    Pattern.compile(File.pathSeparator)
        .splitAsStream(resource("local-flink-" + minorVersion + ".txt").trim())
        .filter(jar -> program == Program.SQL_CLIENT || !jar.contains("flink-python-"))
        .forEach(jars::add);
    return String.join(File.pathSeparator, jars);
  }

  private static String resource(String name) throws IOException {
    try (InputStream in = MavenFlink.class.getResourceAsStream(name)) {
      if (in == null) {
        throw new IOException(name + " is missing. Is the module of that name a dependency?");
      }
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  @Override
  public String toString() {
    return "Flink " + minorVersion + " from Maven";
  }
}
