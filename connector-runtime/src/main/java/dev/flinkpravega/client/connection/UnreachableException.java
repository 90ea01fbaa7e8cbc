package dev.flinkpravega.client.connection;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.UnrecoverableException;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Pravega gave no answer within {@code connection.timeout}. */
@Internal
public final class UnreachableException extends PravegaException {
  private static final long serialVersionUID = 1L;

  public UnreachableException(
      ConnectionSettings settings, String action, @Nullable Throwable cause) {
    super(
        String.format(
            "Could not %s: no answer from Pravega at %s within %d ms. Check 'controller-uri' and"
                + " that the server is up, or raise 'connection.timeout'.",
            action, settings.controllerUri(), settings.timeout().toMillis()),
        cause);
  }

  /** For a job's first start, where a silent server most likely means a wrong address. */
  public UnrecoverableException asUnrecoverable() {
    return new UnrecoverableException(String.valueOf(getMessage()), getCause());
  }
}
