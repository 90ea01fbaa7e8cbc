package dev.flinkpravega.faults.checker;

import java.util.Locale;

/**
 * The clients' tables, which all have the columns k, n and mark. Keys from 0 on belong to batch
 * statements, and their n is money. Negative keys belong to the streaming writer.
 */
public enum Table {
  /** A key's last row wins. */
  ACCOUNTS,
  /** Under a merge rule, n is a sum. */
  TOTALS,
  /** It has no key. */
  JOURNAL;

  /** Money moves between the keys below this one. */
  public static final int KEYS = 5;

  /** What each of those keys has at first. */
  public static final int OPENING_BALANCE = 1000;

  public String mirror() {
    return this + "copy";
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
