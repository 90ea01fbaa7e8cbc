package dev.flinkpravega.sql.capture;

import java.io.IOException;

/**
 * A well-formed change that does not say enough to give its row. It is a decode error, but no parse
 * error, so {@code ignore-parse-errors} does not hide it.
 */
final class UnclearChangeException extends IOException {
  private static final long serialVersionUID = 1L;

  UnclearChangeException(String message) {
    super(message);
  }
}
