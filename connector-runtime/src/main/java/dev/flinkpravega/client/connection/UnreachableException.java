package dev.flinkpravega.client.connection;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.UnrecoverableException;
import io.pravega.shared.protocol.netty.PravegaNodeUri;
import java.time.Duration;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Pravega gave no answer within {@code connection.timeout}. */
@Internal
public final class UnreachableException extends PravegaException {
  private static final long serialVersionUID = 1L;

  /** The message points to {@code store}, or to the controller if that is null. */
  UnreachableException(
      ConnectionSettings settings,
      String action,
      Duration waited,
      @Nullable PravegaNodeUri store,
      @Nullable Throwable cause) {
    super(
        String.format(
            "Could not %s: no answer from Pravega at %s within %d ms. %s, or raise 'connection.timeout'.",
            action,
            settings.controllerUri(),
            waited.toMillis(),
            store == null
                ? "Check 'controller-uri' and that the server is up"
                : "Check that its segment store "
                    + store.getEndpoint()
                    + ":"
                    + store.getPort()
                    + " is up and can be reached from here"),
        cause);
  }

  /**
   * Turns this into a failure without a restart. At a job's first start, a silent server most
   * likely means a wrong address.
   */
  public UnrecoverableException asUnrecoverable() {
    return new UnrecoverableException(String.valueOf(getMessage()), getCause());
  }
}
