package dev.flinkpravega.client;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;
import org.apache.flink.util.SerializedThrowable;
import org.jspecify.annotations.Nullable;

/**
 * A failure that needs a person. Flink fails the job at once, where it would otherwise restart it
 * for ever and show the user nothing.
 */
@PublicEvolving
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
public class UnrecoverableException extends PravegaException {
  private static final long serialVersionUID = 1L;

  public UnrecoverableException(String message) {
    super(message);
  }

  public UnrecoverableException(String message, @Nullable Throwable cause) {
    // gRPC's exceptions cannot be serialized. With one as its cause, this would reach the job
    // manager as mere text, and the job would restart after all.
    super(message, cause == null ? null : new SerializedThrowable(cause));
  }
}
