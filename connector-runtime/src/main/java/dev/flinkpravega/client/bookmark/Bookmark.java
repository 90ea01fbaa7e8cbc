package dev.flinkpravega.client.bookmark;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.time.Instant;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;

/** A named position in one stream, and its stored form. */
@Internal
public final class Bookmark {
  private static final int VERSION = 1;
  private static final Pattern ALLOWED = Pattern.compile("[a-zA-Z0-9._-]{1,250}");

  private final String name;
  private final Cut cut;
  private final long incarnation;
  private final Instant savedAt;

  Bookmark(String name, Cut cut, long incarnation, Instant savedAt) {
    this.name = checkName(name);
    this.cut = cut;
    this.incarnation = incarnation;
    this.savedAt = savedAt;
  }

  /** Returns the name if a bookmark may have it. */
  public static String checkName(String name) {
    if (!ALLOWED.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "'"
              + name
              + "' is not a valid bookmark name. Use 1 to 250 letters, digits, '.', '_' and '-'.");
    }
    return name;
  }

  public String name() {
    return name;
  }

  public Cut cut() {
    return cut;
  }

  /** The {@link Streams#incarnation} of the stream that the position lies in. */
  public long incarnation() {
    return incarnation;
  }

  public Instant savedAt() {
    return savedAt;
  }

  byte[] toBytes() {
    return new StoredWriter(VERSION)
        .putString(name)
        .putString(cut.stream().toString())
        .putLongMap(cut.offsets())
        .putLong(incarnation)
        .putLong(savedAt.toEpochMilli())
        .finish();
  }

  static Bookmark fromBytes(byte[] bytes) throws IOException {
    StoredReader in = new StoredReader("bookmark", bytes, VERSION);
    String name = in.getParsed(Bookmark::checkName);
    Cut cut = new Cut(in.getParsed(text -> StreamName.parse(text, null)), in.getLongMap());
    Bookmark bookmark = new Bookmark(name, cut, in.getLong(), Instant.ofEpochMilli(in.getLong()));
    in.finish();
    return bookmark;
  }
}
