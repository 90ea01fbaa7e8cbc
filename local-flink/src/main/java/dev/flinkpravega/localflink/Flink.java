package dev.flinkpravega.localflink;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Where Flink comes from. */
public abstract class Flink {
  Flink() {}

  /** Flink 2.2 from Maven's jars. */
  public static Flink fromMaven() {
    return fromMaven("2.2");
  }

  /** A version such as "1.20" from Maven's jars; needs module local-flink-1.20 as a dependency. */
  public static Flink fromMaven(String minorVersion) {
    return new MavenFlink(minorVersion);
  }

  /** An unpacked distribution, started by its own scripts. Nothing in it is changed. */
  public static Flink fromDistribution(Path home) {
    return new DistributedFlink(home);
  }

  /** Fills a new home directory, which has empty conf/, lib/ and log/ directories. */
  abstract void install(Path home) throws IOException;

  /** The command that runs a program of an installed home in the foreground. */
  abstract ProcessBuilder command(Program program, Path home, Path log, ProcessSettings settings)
      throws IOException;

  /** What a cluster's builder says about its JVMs. */
  static final class ProcessSettings {
    final List<String> jvmOptions;
    final boolean optimizingCompiler;
    final int taskHeapMegabytes;

    ProcessSettings(List<String> jvmOptions, boolean optimizingCompiler, int taskHeapMegabytes) {
      this.jvmOptions = List.copyOf(jvmOptions);
      this.optimizingCompiler = optimizingCompiler;
      this.taskHeapMegabytes = taskHeapMegabytes;
    }
  }
}
