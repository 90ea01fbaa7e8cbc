package dev.flinkpravega.client;

import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;
import org.jspecify.annotations.Nullable;

/** Pravega has authenticated the user, but denies them permission for the operation. */
@Internal
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
public final class DeniedException extends UnrecoverableException {
  private static final long serialVersionUID = 1L;

  public DeniedException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
