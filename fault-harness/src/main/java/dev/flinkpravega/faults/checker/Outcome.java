package dev.flinkpravega.faults.checker;

import java.util.regex.Pattern;

/** What a client may conclude from its answer. */
public enum Outcome {
  ACKNOWLEDGED,
  REFUSED,
  UNKNOWN;

  private static final Pattern COMMITTED = Pattern.compile("(?i)do not run it again");
  private static final Pattern IN_DOUBT = Pattern.compile("Cannot tell whether");
  private static final Pattern NOTHING_CHANGED =
      Pattern.compile(
          "(?i)changed nothing|nothing was changed|is unchanged|try again|run (it|the statement) again");

  /**
   * Takes an error at its word, as a user would. Advice to try again promises that nothing has
   * changed. An error that promises nothing, such as a timeout or a lost task, leaves it open.
   */
  public static Outcome ofError(String message) {
    if (COMMITTED.matcher(message).find()) {
      return ACKNOWLEDGED;
    }
    return !IN_DOUBT.matcher(message).find() && NOTHING_CHANGED.matcher(message).find()
        ? REFUSED
        : UNKNOWN;
  }
}
