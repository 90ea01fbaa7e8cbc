package dev.flinkpravega.client;

import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.Nullable;

/** A call to Pravega failed, and may succeed after a restart. */
@PublicEvolving
public class PravegaException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public PravegaException(String message) {
    super(message);
  }

  public PravegaException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
