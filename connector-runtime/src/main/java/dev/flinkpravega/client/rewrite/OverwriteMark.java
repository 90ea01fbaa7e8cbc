package dev.flinkpravega.client.rewrite;

import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How often a stream has been overwritten, and the transaction that may be doing so now. It is a
 * tag of the stream, which is the one thing beside its events that every reader may see.
 */
final class OverwriteMark {
  private static final String PREFIX = "flink-overwrites-1:";
  private static final Pattern TAG =
      Pattern.compile(
          PREFIX + "(\\d{1,18})(?::(\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}))?");

  final long count;
  final @Nullable UUID pending;

  private OverwriteMark(long count, @Nullable UUID pending) {
    this.count = count;
    this.pending = pending;
  }

  static OverwriteMark of(Set<String> tags) {
    return tags.stream()
        .map(TAG::matcher)
        .filter(Matcher::matches)
        .map(
            tag ->
                new OverwriteMark(
                    Long.parseLong(tag.group(1)),
                    tag.group(2) == null ? null : UUID.fromString(tag.group(2))))
        .findAny()
        .orElse(new OverwriteMark(0, null));
  }

  /** The tags once this transaction may be committed, as the overwrite of this number. */
  static Set<String> announcing(Set<String> tags, UUID transaction, long number) {
    OverwriteMark mark = of(tags);
    return mark.count >= number ? tags : new OverwriteMark(number - 1, transaction).in(tags);
  }

  /** The tags once that transaction is dealt with, and at least this many overwrites are done. */
  static Set<String> concluding(Set<String> tags, UUID transaction, long count) {
    OverwriteMark mark = of(tags);
    UUID other = transaction.equals(mark.pending) ? null : mark.pending;
    return new OverwriteMark(Math.max(mark.count, count), other).in(tags);
  }

  private Set<String> in(Set<String> tags) {
    Set<String> changed = new HashSet<>(tags);
    changed.removeIf(tag -> tag.startsWith(PREFIX));
    if (count > 0 || pending != null) {
      changed.add(PREFIX + count + (pending == null ? "" : ":" + pending));
    }
    return changed;
  }
}
