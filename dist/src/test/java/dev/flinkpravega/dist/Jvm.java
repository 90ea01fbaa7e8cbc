package dev.flinkpravega.dist;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.Jcmd;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Looks into a child JVM with jcmd. */
final class Jvm {
  private final ChildProcess process;

  Jvm(ChildProcess process) {
    this.process = process;
  }

  List<String> threadNames() {
    return jcmd("Thread.print")
        .lines()
        .filter(line -> line.startsWith("\""))
        .map(line -> line.substring(1, line.indexOf('"', 1)))
        .collect(Collectors.toList());
  }

  /** How many class loaders that survive a full collection have defined this class. */
  long copiesOf(String className) {
    jcmd("GC.run");
    return jcmd("VM.class_hierarchy", className).lines().filter(l -> l.contains(className)).count();
  }

  Path dumpHeap() {
    Path file = Path.of("target", "heap-" + process.pid() + ".hprof").toAbsolutePath();
    jcmd("GC.heap_dump", file.toString());
    return file;
  }

  long metaspaceKilobytes() {
    jcmd("GC.run");
    Matcher used = Pattern.compile("Metaspace +used (\\d+)K").matcher(jcmd("GC.heap_info"));
    if (used.find()) {
      return Long.parseLong(used.group(1));
    }
    throw new IllegalStateException("This JDK's GC.heap_info does not tell the metaspace");
  }

  private String jcmd(String... arguments) {
    return Jcmd.run(process.pid(), arguments);
  }
}
