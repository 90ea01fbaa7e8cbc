package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Programs that were compiled against one release must run on the next. */
class PublicApiTest {
  private static final Path PROMISED = Path.of("src/test/resources/public-api.txt");
  private static final Path PRESENT = Path.of("target/public-api.txt");

  @Test
  void publicClassesAndMembersOnlyGrow() throws IOException {
    Set<String> present = new TreeSet<>();
    ConnectorClasses.ALL.stream().filter(PublicApiTest::isApi).forEach(type -> add(type, present));
    Files.write(PRESENT, present);
    Set<String> promised = new TreeSet<>(Files.readAllLines(PROMISED));

    assertThat(without(promised, present)).as("API that was removed; put it back").isEmpty();
    assertThat(without(present, promised))
        .as("new API; to promise it for good, copy %s to %s", PRESENT, PROMISED)
        .isEmpty();
  }

  @Test
  void publicSignaturesHoldNoRelocatedClass() throws IOException {
    assertThat(Files.readAllLines(PROMISED)).isNotEmpty().noneMatch(l -> l.contains(".shaded."));
  }

  /** The constants of {@code PravegaOptions} are the options, which have a page of their own. */
  @Test
  void theManualNamesAllThatIsPublic() throws IOException {
    String manual = Files.readString(Path.of("../docs/java.md"));
    Set<String> ofFlinkOrJava =
        Set.of(
            "values",
            "valueOf",
            "equals",
            "hashCode",
            "toString",
            "compareTo",
            "<init>",
            "getBoundedness",
            "getProducedType",
            "getLineageVertex");
    assertThat(Files.readAllLines(PROMISED))
        .filteredOn(line -> !line.contains(" is ") && !line.contains("PravegaOptions."))
        .map(line -> line.split("[ (]")[0].replaceAll(".*[.$]", ""))
        .filteredOn(
            name ->
                !ofFlinkOrJava.contains(name)
                    && !Pattern.compile("\\b" + name + "\\b").matcher(manual).find())
        .as("public names that docs/java.md lacks")
        .isEmpty();
  }

  private static boolean isApi(JavaClass type) {
    return type.getModifiers().contains(JavaModifier.PUBLIC)
        && !type.isAnnotatedWith("org.apache.flink.annotation.Internal")
        && (type.isAnnotatedWith(ConnectorClasses.PUBLIC)
            || type.getEnclosingClass().map(PublicApiTest::isApi).orElse(false));
  }

  private static void add(JavaClass type, Set<String> lines) {
    lines.add(type.getName());
    type.getRawInterfaces().stream()
        .filter(i -> !i.isAnnotatedWith("org.apache.flink.annotation.Internal"))
        .forEach(i -> lines.add(type.getName() + " is " + i.getName()));
    for (JavaMember member : type.getMembers()) {
      Set<JavaModifier> modifiers = member.getModifiers();
      if (modifiers.contains(JavaModifier.PUBLIC)
          && !modifiers.contains(JavaModifier.SYNTHETIC)
          && !member.isAnnotatedWith("org.apache.flink.annotation.Internal")) {
        String result =
            member instanceof JavaCodeUnit
                ? " -> " + ((JavaCodeUnit) member).getRawReturnType().getName()
                : "";
        String kind = modifiers.contains(JavaModifier.STATIC) ? " static" : "";
        lines.add(member.getFullName() + result + kind);
      }
    }
  }

  private static Set<String> without(Set<String> all, Set<String> others) {
    Set<String> rest = new TreeSet<>(all);
    rest.removeAll(others);
    return rest;
  }
}
