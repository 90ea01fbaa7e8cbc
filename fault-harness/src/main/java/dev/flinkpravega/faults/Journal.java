package dev.flinkpravega.faults;

import java.time.LocalTime;
import java.time.ZoneId;

/** Prints lines with the time of day, by which they can be found in the processes' logs. */
final class Journal {
  private Journal() {}

  static void line(String text) {
    System.out.printf("%1$tT.%1$tL %2$s%n", LocalTime.now(ZoneId.systemDefault()), text);
  }
}
