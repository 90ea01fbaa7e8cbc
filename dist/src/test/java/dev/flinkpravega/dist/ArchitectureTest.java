package dev.flinkpravega.dist;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static dev.flinkpravega.dist.ConnectorClasses.ALL;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final String FLINK_INTERNALS = "dev.flinkpravega.flink..";
  private static final String PRAVEGA_INTERNALS = "dev.flinkpravega.client.internals";

  @Test
  void importsPointFromSqlDownToStoredBytes() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .ensureAllClassesAreContainedInArchitecture()
        .layer("sql")
        .definedBy("dev.flinkpravega.sql..")
        .layer("source")
        .definedBy("dev.flinkpravega.source..")
        .layer("sink")
        .definedBy("dev.flinkpravega.sink..")
        .layer("client")
        .definedBy("dev.flinkpravega.client..")
        .layer("stored")
        .definedBy("dev.flinkpravega.stored..")
        .layer("arrow")
        .definedBy("dev.flinkpravega.arrow")
        .layer("flink")
        .definedBy("dev.flinkpravega.flink")
        .layer("flink.table")
        .definedBy("dev.flinkpravega.flink.table")
        .whereLayer("source")
        .mayOnlyAccessLayers("client", "arrow", "stored", "flink")
        .whereLayer("sink")
        .mayOnlyAccessLayers("client", "arrow", "stored", "flink")
        .whereLayer("flink.table")
        .mayOnlyAccessLayers("client", "flink")
        .whereLayer("client")
        .mayOnlyAccessLayers("arrow", "stored", "flink")
        .whereLayer("flink")
        .mayNotAccessAnyLayer()
        .whereLayer("arrow")
        .mayNotAccessAnyLayer()
        .whereLayer("stored")
        .mayNotAccessAnyLayer()
        .check(ALL);
  }

  @Test
  void theTwoWaysOfReadingDoNotKnowEachOther() {
    forbid("..source.group..", "..source.segment..");
    forbid("..source.segment..", "..source.group..");
  }

  @Test
  void packagesFormNoCycleButThroughEntryClasses() {
    slices()
        .matching("dev.flinkpravega.(**)")
        .should()
        .beFreeOfCycles()
        .ignoreDependency(nameMatching(".*\\.Pravega(Source|TableFactory)(\\$.*)?"), alwaysTrue())
        .check(ALL);
  }

  @Test
  void everyPackageSaysWhatItIsFor() {
    for (JavaClass type : ALL) {
      String folder = "src/main/java/" + type.getPackageName().replace('.', '/');
      assertThat(
              Stream.of("connector-runtime", "connector-sql")
                  .map(module -> Path.of("..", module, folder, "package-info.java")))
          .as(type.getPackageName())
          .anyMatch(Files::exists);
    }
  }

  @Test
  void onlyTheClientTalksToPravega() {
    allowOnlyIn("io.pravega..", "dev.flinkpravega.client..");
    allowOnlyIn("..io.grpc..", "dev.flinkpravega.client..");
    allowOnlyIn("..io.netty..", "dev.flinkpravega.client..");
  }

  @Test
  void theRuntimeKnowsNothingOfSql() {
    allowOnlyIn(
        "org.apache.flink.table..", "dev.flinkpravega.sql..", "dev.flinkpravega.flink.table");
  }

  @Test
  void theScannerAndTheCodecsNeedNoFlinkSource() {
    forbid("..source.scan..", "org.apache.flink.api.connector..");
    for (String reader : List.of("..source.read..", "..source.plan..", "..sql.source..")) {
      forbid("..source.scan..", reader);
      forbid("..sql.codec..", reader);
    }
  }

  @Test
  void reflectionStaysInThePackagesForInternals() {
    noClasses()
        .that()
        .resideOutsideOfPackages(FLINK_INTERNALS, PRAVEGA_INTERNALS)
        .should()
        .callMethodWhere(
            describe(
                "reaches for what is hidden",
                call ->
                    call.getTarget()
                        .getFullName()
                        .matches(
                            ".*(\\.setAccessible|Class\\.forName|\\.newProxyInstance|StackWalker\\.walk)\\(.*")))
        .check(ALL);
  }

  /** Flink reads the annotation that ends a job for good from the exception's own class. */
  @Test
  void flinksInternalClassesAreUsedInOnePlace() {
    noClasses()
        .that()
        .resideOutsideOfPackage(FLINK_INTERNALS)
        .and()
        .areNotAssignableTo("dev.flinkpravega.client.UnrecoverableException")
        .should()
        .accessClassesThat(describe("are not Flink's API", ArchitectureTest::isInternalToFlink))
        .check(ALL);
  }

  private static boolean isInternalToFlink(JavaClass type) {
    return type.getName().startsWith("org.apache.flink.")
        && Stream.of("Public", "PublicEvolving", "Experimental")
            .noneMatch(promise -> type.isAnnotatedWith("org.apache.flink.annotation." + promise))
        && type.getEnclosingClass().map(ArchitectureTest::isInternalToFlink).orElse(true);
  }

  @Test
  void everyPublicClassSaysWhetherItIsApi() {
    classes()
        .that()
        .arePublic()
        .and()
        .areTopLevelClasses()
        .should()
        .beAnnotatedWith(ConnectorClasses.PUBLIC)
        .orShould()
        .beAnnotatedWith("org.apache.flink.annotation.Internal")
        .check(ALL);
  }

  private static void forbid(String from, String to) {
    noClasses()
        .that()
        .resideInAPackage(from)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(to)
        .check(ALL);
  }

  private static void allowOnlyIn(String to, String... from) {
    noClasses()
        .that()
        .resideOutsideOfPackages(from)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(to)
        .check(ALL);
  }
}
