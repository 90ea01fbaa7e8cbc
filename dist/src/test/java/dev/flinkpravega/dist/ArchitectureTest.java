package dev.flinkpravega.dist;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static dev.flinkpravega.dist.ConnectorClasses.ALL;

import org.junit.jupiter.api.Test;

class ArchitectureTest {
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
        .whereLayer("source")
        .mayOnlyAccessLayers("client", "stored")
        .whereLayer("sink")
        .mayOnlyAccessLayers("client", "stored")
        .whereLayer("client")
        .mayOnlyAccessLayers("stored")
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
  void onlyTheClientPackageUsesPravegasInternals() {
    allowOnlyIn("dev.flinkpravega.client..", "io.pravega..impl..");
  }

  @Test
  void theRuntimeKnowsNothingOfSql() {
    allowOnlyIn("dev.flinkpravega.sql..", "org.apache.flink.table..");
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

  private static void allowOnlyIn(String from, String to) {
    noClasses()
        .that()
        .resideOutsideOfPackage(from)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(to)
        .check(ALL);
  }
}
