package dev.flinkpravega.client;

import java.util.Objects;
import org.apache.flink.annotation.Internal;

/** The release of this connector, for the logs. */
@Internal
public final class ConnectorVersion {
  private ConnectorVersion() {}

  /** Reads the version from the jar's manifest, which may be missing if the jar was repackaged. */
  public static String text() {
    String version = ConnectorVersion.class.getPackage().getImplementationVersion();
    return "Pravega connector " + Objects.requireNonNullElse(version, "(unknown version)");
  }
}
