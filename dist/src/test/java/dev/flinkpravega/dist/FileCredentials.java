package dev.flinkpravega.dist;

import io.pravega.shared.security.auth.Credentials;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A user's credentials plugin, compiled against the ordinary pravega-client. */
public final class FileCredentials implements Credentials {
  private static final long serialVersionUID = 1L;

  @Override
  public String getAuthenticationType() {
    return "Basic";
  }

  @Override
  public String getAuthenticationToken() {
    try {
      return Files.readString(Path.of(System.getProperty("token.file")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
