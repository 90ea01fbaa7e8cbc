package dev.flinkpravega.client;

import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;
import org.jspecify.annotations.Nullable;

/** Pravega knows the user, and does not let them do this. */
@Internal
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
public final class DeniedException extends UnrecoverableException {
  private static final long serialVersionUID = 1L;

  public DeniedException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
