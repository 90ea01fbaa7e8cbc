package dev.flinkpravega.client;

import java.util.Objects;
import org.apache.flink.annotation.Internal;

/** The release of this connector, for the logs. */
@Internal
public final class ConnectorVersion {
  private ConnectorVersion() {}

  /** It is in the jar's manifest, which a program that repackages the jar may leave out. */
  public static String text() {
    String version = ConnectorVersion.class.getPackage().getImplementationVersion();
    return "Pravega connector " + Objects.requireNonNullElse(version, "(unknown version)");
  }
}
