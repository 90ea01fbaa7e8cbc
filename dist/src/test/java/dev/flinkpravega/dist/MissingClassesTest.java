package dev.flinkpravega.dist;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URLClassLoader;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Follows every reference from our classes and the jar's services, through all that it bundles. */
class MissingClassesTest {
  private static final String SHADED = "dev.flinkpravega.shaded.";
  private static final Pattern REFERENCE = Pattern.compile("(?m)^ +(\\S+) +-> +(\\S+) ");

  /** Packages that no JVM has to load. */
  private static final List<String> NOT_NEEDED =
      List.of(
          // Annotations, which the JVM passes over if they are missing.
          SHADED + "com.google.errorprone.annotations.",
          SHADED + "com.google.j2objc.annotations.",
          "javax.annotation.",
          "org.jetbrains.annotations.",
          "org.jspecify.annotations.",
          // Lombok removes its calls after compiling, and leaves the name in the constant pool.
          "lombok.",
          // Netty looks for each of these before it uses it, and otherwise takes the JDK's or
          // SLF4J.
          SHADED + "io.grpc.netty.shaded.io.netty.internal.tcnative.",
          "java.lang.foreign.",
          "org.apache.log4j.",
          "org.bouncycastle.",
          "org.conscrypt.",
          "org.eclipse.jetty.alpn.",
          "org.eclipse.jetty.npn.");

  /** Each class outside the jar that can be reached, with one class that refers to it. */
  private static final Map<String, String> OUTSIDE = new TreeMap<>();

  @BeforeAll
  static void followReferences() throws IOException {
    Map<String, Set<String>> references = references();
    Deque<String> pending = new ArrayDeque<>(services());
    references.keySet().stream()
        .filter(name -> name.startsWith("dev.flinkpravega.") && !name.startsWith(SHADED))
        .forEach(pending::add);
    Set<String> reached = new HashSet<>(pending);
    while (!pending.isEmpty()) {
      String user = pending.remove();
      for (String used : references.get(user)) {
        if (!references.containsKey(used)) {
          OUTSIDE.putIfAbsent(used, user);
        } else if (reached.add(used)) {
          pending.add(used);
        }
      }
    }
    assertThat(reached).contains("io.pravega.common.util.ToStringUtils");
  }

  @Test
  void theJarOrFlinkHasEveryClassThatCanBeReached() throws IOException {
    otherFlinksHaveThemToo("2.2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"1.20", "2.3"})
  @Tag("extended")
  void otherFlinksHaveThemToo(String version) throws IOException {
    Map<String, String> missing = new TreeMap<>(OUTSIDE);
    try (URLClassLoader flink = Jars.loaderOfFlink(version)) {
      missing.keySet().removeIf(name -> NOT_NEEDED.stream().anyMatch(name::startsWith));
      missing.keySet().removeIf(name -> flink.getResource(fileOf(name)) != null);
    }
    if (version.equals("1.20")) {
      // The parameter of a method that only Flink 2 calls.
      missing.remove("org.apache.flink.table.catalog.CatalogModel");
      // Only Flink 2 loads these classes.
      missing
          .entrySet()
          .removeIf(
              use ->
                  use.getKey().contains(".SupportsLookupCustomShuffle")
                      && use.getValue().contains(".ShuffledSources"));
    }
    assertThat(missing).as("missing classes, each with one that refers to it").isEmpty();
  }

  private static String fileOf(String className) {
    return className.replace('.', '/') + ".class";
  }

  private static Map<String, Set<String>> references() {
    StringWriter report = new StringWriter();
    PrintWriter out = new PrintWriter(report);
    int status =
        ToolProvider.findFirst("jdeps")
            .orElseThrow()
            .run(out, out, "-verbose:class", "-filter:none", Jars.connector().toString());
    assertThat(status).as("the exit status of jdeps").isZero();
    Map<String, Set<String>> references = new HashMap<>();
    REFERENCE
        .matcher(report.toString())
        .results()
        .forEach(
            line ->
                references
                    .computeIfAbsent(line.group(1), name -> new HashSet<>())
                    .add(line.group(2)));
    return references;
  }

  private static Set<String> services() throws IOException {
    Set<String> names = new HashSet<>();
    try (ZipFile jar = new ZipFile(Jars.connector().toFile())) {
      for (ZipEntry entry : Collections.list(jar.entries())) {
        if (entry.getName().startsWith("META-INF/services/")) {
          new String(jar.getInputStream(entry).readAllBytes(), UTF_8)
              .lines()
              .map(line -> line.replaceAll("#.*", "").strip())
              .filter(line -> !line.isEmpty())
              .forEach(names::add);
        }
      }
    }
    return names;
  }
}
