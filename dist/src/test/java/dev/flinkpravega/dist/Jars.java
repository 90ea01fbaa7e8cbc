package dev.flinkpravega.dist;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.localflink.Flink;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Collectors;

/** The jars that tests hand to Flink. */
final class Jars {
  private Jars() {}

  static Path connector() {
    return Path.of(System.getProperty("connector.jar"));
  }

  /** The connector of an earlier release, which is built from its commit on first use. */
  static Path release(String version) throws IOException {
    Path log = Files.createTempFile(connector().getParent(), "release-jar-", ".log");
    try (ChildProcess build =
        ChildProcess.startGuarded(
            "release-jar", new ProcessBuilder("../.ci/release-jar", version), log)) {
      if (build.awaitExit(Duration.ofMinutes(5)) != 0) {
        throw new IOException("There is no jar of release " + version + ":\n" + build.log());
      }
      // Maven may have left a line unfinished before the path.
      String last = build.log().strip().replaceFirst("(?s).*\n", "");
      return Path.of(last.substring(last.indexOf('/')));
    }
  }

  static Path kafkaConnector() {
    return downloaded("flink-sql-connector-kafka");
  }

  /** One of those that the build copies for the extended tests. */
  static Path downloaded(String name) {
    return connector().resolveSibling("dependency/" + name + ".jar");
  }

  /** The jars of this test's own class path whose file names match. */
  static List<Path> onClassPath(Predicate<String> fileName) {
    return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
        .map(Path::of)
        .filter(jar -> fileName.test(jar.getFileName().toString()))
        .collect(Collectors.toList());
  }

  /** Sees the JDK and that Flink, and nothing else. */
  static URLClassLoader loaderOfFlink(String version) throws IOException {
    List<URL> jars = new ArrayList<>();
    try (InputStream list = Flink.class.getResourceAsStream("local-flink-" + version + ".txt")) {
      for (String jar : new String(list.readAllBytes(), UTF_8).trim().split(File.pathSeparator)) {
        jars.add(Path.of(jar).toUri().toURL());
      }
    }
    return new URLClassLoader(jars.toArray(new URL[0]), ClassLoader.getPlatformClassLoader());
  }

  /** Packs one class of the tests, and some text files, as a user would pack theirs. */
  static Path pack(Path jar, Class<?> type, Map<String, String> files) throws IOException {
    String classFile = type.getName().replace('.', '/') + ".class";
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar));
        InputStream in = type.getResourceAsStream("/" + classFile)) {
      out.putNextEntry(new JarEntry(classFile));
      in.transferTo(out);
      for (Map.Entry<String, String> file : files.entrySet()) {
        out.putNextEntry(new JarEntry(file.getKey()));
        out.write(file.getValue().getBytes(UTF_8));
      }
    }
    return jar;
  }
}
