package dev.flinkpravega.client.internals;

import dev.flinkpravega.client.Causes;
import org.apache.flink.annotation.Internal;

/** The failures that Pravega and its libraries tell apart only by their messages. */
@Internal
public enum ErrorText {
  LEASE_TOO_SHORT("minimum lease"),
  LEASE_TOO_LONG("lease value too large"),
  /** A transaction has been open for as long as Pravega allows, and its lease is not renewed. */
  TRANSACTION_TOO_OLD("MAX_EXECUTION_TIME_EXCEEDED"),
  /** The writer to be removed has never reported a time. */
  UNKNOWN_WRITER("UNKNOWN_WRITER"),
  /** A writer reported a time earlier than its previous one. */
  TIME_GOES_BACK("INVALID_TIME"),
  /** A segment store refused the token, as the key-value client reports it. */
  TOKEN_REFUSED("AuthTokenCheckFailed("),
  TOKEN_EXPIRED("TOKEN_EXPIRED"),
  /** The server answered a TLS handshake in plain text. */
  NOT_TLS("not an SSL/TLS record");

  private final String text;

  ErrorText(String text) {
    this.text = text;
  }

  public boolean isIn(Throwable failure) {
    return Causes.find(failure, cause -> String.valueOf(cause.getMessage()).contains(text))
        .isPresent();
  }
}
