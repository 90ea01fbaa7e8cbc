package dev.flinkpravega.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.platform.commons.support.ReflectionSupport;

/** Each Java block of docs/java.md is a whole file, and compiles against the shaded jar. */
class JavaManualTest {
  private static final Pattern BLOCK = Pattern.compile("(?s)```java\n(.*?class (\\w+).*?)```");

  @TempDir static Path classes;

  @BeforeAll
  static void compile() throws IOException {
    String manual = Files.readString(Path.of("../docs/java.md"));
    List<String> arguments = new ArrayList<>(List.of("-proc:none", "-d", classes.toString()));
    for (Matcher block = BLOCK.matcher(manual); block.find(); ) {
      arguments.add(
          Files.writeString(classes.resolve(block.group(2) + ".java"), block.group(1)).toString());
    }
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(null, errors, errors, arguments.toArray(new String[0]));
    assertThat(status).as(errors.toString(UTF_8)).isZero();
  }

  @Test
  void everySnippetCompiles() {
    assertThat(
            List.of(
                "Descriptors",
                "InTheCatalog",
                "Reading",
                "Offsets",
                "Writing",
                "Secured",
                "Upkeep",
                "ReadingsTest"))
        .allSatisfy(name -> assertThat(classes.resolve(name + ".class")).exists());
  }

  @Test
  @Tag("extended")
  void theManualsOwnTestPasses() throws Exception {
    try (URLClassLoader loader =
        new URLClassLoader(new URL[] {classes.toUri().toURL()}, getClass().getClassLoader())) {
      Class<?> test = loader.loadClass("ReadingsTest");
      ReflectionSupport.invokeMethod(
          test.getDeclaredMethod("hotReadingsBecomeAlerts"), ReflectionSupport.newInstance(test));
    }
  }
}
