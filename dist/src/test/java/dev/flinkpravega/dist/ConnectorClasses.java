package dev.flinkpravega.dist;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.jar.JarFile;

/** The project's own classes, as they are in the shaded jar. */
final class ConnectorClasses {
  static final String PUBLIC = "org.apache.flink.annotation.PublicEvolving";
  static final JavaClasses ALL = read();

  private ConnectorClasses() {}

  private static JavaClasses read() {
    try (JarFile jar = new JarFile(Jars.connector().toFile())) {
      return new ClassFileImporter()
          .withImportOption(
              file -> file.contains("!/dev/flinkpravega/") && !file.contains("/shaded/"))
          .importJar(jar);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
