package dev.flinkpravega.dist;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class JarContentsTest {
  private static final String SHADED = "dev/flinkpravega/shaded/";
  private static final int JAVA_11 = 55;
  private static Map<String, byte[]> files;

  @BeforeAll
  static void readJar() throws IOException {
    files = read(Jars.connector());
  }

  @Test
  void isAtMostThirtyMegabytes() throws IOException {
    assertThat(Files.size(Jars.connector())).isLessThanOrEqualTo(30_000_000);
  }

  @Test
  void holdsNothingThatCouldClashButPravega() {
    assertThat(files.keySet())
        .filteredOn(
            name -> !name.startsWith("dev/flinkpravega/") && !name.startsWith("io/pravega/"))
        .allMatch(
            name ->
                name.matches("META-INF/(MANIFEST.MF|.*LICENSE|NOTICE|licenses/.+|services/.+)"));
  }

  @Test
  void holdsNoFlinkLoggingTestOrNativeCode() {
    assertThat(files.keySet())
        .noneMatch(name -> name.matches(".*(org/apache/(flink|log)|org/slf4j|ch/qos).*"))
        .noneMatch(name -> name.matches("dev/flinkpravega/local.*|.*\\.(so|dll|jnilib|dylib)"));
  }

  @Test
  void noClassNamesALibraryByItsOriginalPackage() {
    Pattern original =
        Pattern.compile(
            "(?<!shaded/)(com/google|com/fasterxml|io/grpc|io/netty|io/airlift|net/jpountz|org/h2|org/apache/(arrow|commons|avro))/\\w");

    assertThat(classes())
        .filteredOn(name -> !name.startsWith(SHADED))
        .noneMatch(name -> original.matcher(new String(files.get(name), ISO_8859_1)).find());
  }

  @Test
  void everyClassRunsOnJava11() {
    assertThat(classes()).allMatch(name -> ByteBuffer.wrap(files.get(name)).getShort(6) <= JAVA_11);
  }

  @Test
  void everyServiceIsOursAndExists() {
    assertThat(text("META-INF/services/org.apache.flink.table.factories.Factory")).isNotBlank();
    for (String name : files.keySet()) {
      if (name.startsWith("META-INF/services/")) {
        assertThat(name).matches("META-INF/services/(org.apache.flink|dev.flinkpravega).*");
        text(name)
            .lines()
            .map(line -> line.replaceAll("#.*", "").trim())
            .filter(line -> !line.isEmpty())
            .forEach(line -> assertThat(classes()).contains(line.replace('.', '/') + ".class"));
      }
    }
  }

  @Test
  void noticeListsExactlyWhatIsBundled() throws IOException {
    Set<String> bundled = new TreeSet<>();
    for (String name : classes()) {
      if (name.startsWith(SHADED) || !name.startsWith("dev/flinkpravega/")) {
        bundled.add(name.replace(SHADED, ""));
      }
    }
    Set<String> unlisted = new TreeSet<>(bundled);

    Matcher entry = Pattern.compile("(?m)^- (.+):(.+):(.+)$").matcher(text("META-INF/NOTICE"));
    while (entry.find()) {
      String file = entry.group(2) + "-" + entry.group(3) + ".jar";
      List<Path> found = Jars.onClassPath(file::equals);
      assertThat(found).as("%s, of the NOTICE, among the dependencies", file).hasSize(1);
      Set<String> ofLibrary = read(found.get(0)).keySet();
      assertThat(Collections.disjoint(ofLibrary, bundled)).as("%s is absent", file).isFalse();
      unlisted.removeAll(ofLibrary);
    }

    assertThat(unlisted).as("classes of libraries that the NOTICE lacks").isEmpty();
    assertThat(text("META-INF/LICENSE")).contains("Apache License");
    assertThat(text("META-INF/licenses/LICENSE.protobuf")).contains("Google");
  }

  private static List<String> classes() {
    return files.keySet().stream().filter(n -> n.endsWith(".class")).collect(Collectors.toList());
  }

  private static String text(String name) {
    assertThat(files.keySet().contains(name)).as("the jar has %s", name).isTrue();
    return new String(files.get(name), UTF_8);
  }

  private static Map<String, byte[]> read(Path jar) throws IOException {
    Map<String, byte[]> contents = new TreeMap<>();
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        if (!entry.isDirectory()) {
          contents.put(entry.getName(), zip.getInputStream(entry).readAllBytes());
        }
      }
    }
    return contents;
  }
}
