package dev.flinkpravega.sql.capture;

import java.io.IOException;

/**
 * Thrown for a well-formed change that lacks the information to build its row. It is a decode error
 * but not a parse error, so {@code ignore-parse-errors} does not hide it.
 */
final class UnclearChangeException extends IOException {
  private static final long serialVersionUID = 1L;

  UnclearChangeException(String message) {
    super(message);
  }
}
