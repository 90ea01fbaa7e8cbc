package dev.flinkpravega.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.pravega.shared.security.auth.Credentials;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import org.apache.flink.annotation.Internal;

/** Credentials whose token is read from a file for each request, so that it can be renewed. */
@Internal
public final class TokenFile implements Credentials {
  private static final long serialVersionUID = 1L;
  private static final int LONGEST = 64 * 1024;

  private final String type;
  private final String path;
  private volatile String latest;

  TokenFile(String type, String path) {
    this.type = type;
    this.path = path;
    latest = read("security.auth-token-file", path);
  }

  /**
   * Returns the file's only line. An error names the option, but never shows the path or the
   * content.
   */
  public static String read(String option, String path) {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(Path.of(path))) {
      bytes = in.readNBytes(LONGEST + 1);
    } catch (IOException | InvalidPathException e) {
      // The error has neither the path nor the cause, because the user may have put the token
      // itself in the option by mistake.
      throw new UnrecoverableException(
          String.format(
              "Cannot read the file in '%s' (%s). It must be at that path on every machine that"
                  + " plans or runs the job.",
              option, e.getClass().getSimpleName()));
    }
    String token = new String(bytes, ISO_8859_1).strip();
    if (token.isEmpty() || bytes.length > LONGEST || !isPrintable(token)) {
      throw new UnrecoverableException(
          String.format(
              "The file in '%s' must hold the token alone, as one line of printable ASCII. 'Basic'"
                  + " takes the base64 of user:password.",
              option));
    }
    return token;
  }

  /** Checks that gRPC can send the text. It logs a header that it cannot send, token included. */
  static boolean isPrintable(String text) {
    return text.chars().allMatch(c -> c >= ' ' && c <= '~');
  }

  @Override
  public String getAuthenticationType() {
    return type;
  }

  @Override
  public String getAuthenticationToken() {
    try {
      latest = read("security.auth-token-file", path);
    } catch (UnrecoverableException e) {
      // The file may be in the middle of being replaced, so keep the last token. If that has
      // expired, the server reports it.
    }
    return latest;
  }
}
