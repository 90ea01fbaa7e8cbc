package dev.flinkpravega.client;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;
import org.apache.flink.util.SerializedThrowable;
import org.jspecify.annotations.Nullable;

/**
 * A failure that a restart cannot fix. Flink fails the job at once, where it would otherwise
 * restart it forever and show the user nothing.
 */
@PublicEvolving
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
public class UnrecoverableException extends PravegaException {
  private static final long serialVersionUID = 1L;

  public UnrecoverableException(String message) {
    super(message);
  }

  public UnrecoverableException(String message, @Nullable Throwable cause) {
    // gRPC's exceptions cannot be serialized. With one as its cause, this exception would reach the
    // job manager only as text, and Flink would restart the job after all.
    super(message, cause == null ? null : new SerializedThrowable(cause));
  }
}
