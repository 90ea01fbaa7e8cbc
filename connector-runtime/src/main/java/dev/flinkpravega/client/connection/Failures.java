package dev.flinkpravega.client.connection;

import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.internals.ErrorText;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.pravega.auth.AuthException;
import io.pravega.auth.InvalidTokenException;
import io.pravega.common.util.RetriesExhaustedException;
import io.pravega.shared.protocol.netty.ConnectionFailedException;
import io.pravega.shared.protocol.netty.Reply;
import io.pravega.shared.protocol.netty.WireCommands;
import org.apache.flink.annotation.Internal;

/** Classifies the Pravega client's exceptions, and turns them into errors for the user. */
@Internal
public final class Failures {
  private Failures() {}

  /** Whether the server could not be reached, so that the same call may yet succeed. */
  public static boolean isTransient(Throwable failure) {
    return !has(failure, PravegaException.class)
        && !isTlsRefusal(failure)
        && !isRefusal(failure)
        && (has(failure, RetriesExhaustedException.class)
            || has(failure, ConnectionFailedException.class));
  }

  static boolean isFromController(Throwable failure) {
    return has(failure, StatusRuntimeException.class);
  }

  public static boolean isNotFound(Throwable failure) {
    return code(failure) == Status.Code.NOT_FOUND;
  }

  /** Whether the controller has answered that it cannot do this in its present state. */
  public static boolean isInternal(Throwable failure) {
    return code(failure) == Status.Code.INTERNAL;
  }

  /** Whether the server has authenticated the user, but denies them permission. */
  public static boolean isDenied(Throwable failure) {
    return code(failure) == Status.Code.PERMISSION_DENIED;
  }

  public static boolean has(Throwable failure, Class<? extends Throwable> type) {
    return Causes.find(failure, type).isPresent();
  }

  public static PravegaException explain(
      ConnectionSettings settings, String action, Throwable failure) {
    Throwable cause = Causes.unwrap(failure);
    if (cause instanceof PravegaException) {
      return (PravegaException) cause;
    }
    String start = "Could not " + action + " at " + settings.controllerUri() + ": ";
    if (isTlsRefusal(cause)) {
      return new UnrecoverableException(
          start
              + "the TLS handshake failed ("
              + rootMessage(cause)
              + "). Check that the server speaks TLS, that 'security.trust-store' is the CA that"
              + " signed its certificate, and that the certificate names this host.",
          cause);
    }
    if (code(cause) == Status.Code.UNAUTHENTICATED) {
      return new UnrecoverableException(
          start
              + "authentication failed; the credentials are wrong or missing. Check"
              + " 'security.auth-type' and 'security.auth-token' or its file, or the"
              + " pravega.client.auth.* properties.",
          cause);
    }
    if (isRefusal(cause)) {
      return new DeniedException(
          start + "permission denied. Grant it to this user, or use other credentials.", cause);
    }
    return new PravegaException(start + rootMessage(cause), cause);
  }

  private static boolean isRefusal(Throwable failure) {
    return code(failure) == Status.Code.UNAUTHENTICATED
        || isDenied(failure)
        || isTokenRefusal(failure)
        || (has(failure, AuthException.class)
            && !has(failure, io.pravega.auth.TokenExpiredException.class));
  }

  private static boolean isTokenRefusal(Throwable failure) {
    return ErrorText.TOKEN_REFUSED.isIn(failure) && !ErrorText.TOKEN_EXPIRED.isIn(failure);
  }

  /** Whether TLS itself failed. A handshake that the network interrupted does not count. */
  private static boolean isTlsRefusal(Throwable failure) {
    return has(failure, java.security.GeneralSecurityException.class)
        || ErrorText.NOT_TLS.isIn(failure);
  }

  private static Status.Code code(Throwable failure) {
    return Status.fromThrowable(failure).getCode();
  }

  private static String rootMessage(Throwable failure) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    return root.getMessage() == null ? root.toString() : root.getMessage();
  }

  /** Whether the segment store refused a token for a reason other than expiry. */
  public static boolean refusesToken(Reply reply) {
    return reply instanceof WireCommands.AuthTokenCheckFailed
        && !((WireCommands.AuthTokenCheckFailed) reply).isTokenExpired();
  }

  /**
   * Turns an unexpected reply into an exception. A retry may succeed, unless the store refused the
   * token.
   */
  public static Exception ofReply(Reply reply) {
    return refusesToken(reply)
        ? new InvalidTokenException("The segment store refused the request.")
        : new ConnectionFailedException(
            "The segment store replied " + reply.getClass().getSimpleName());
  }
}
