package dev.flinkpravega.client.bookmark;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.time.Instant;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;

/** A named position in one stream, and its stored form. */
@Internal
public final class Bookmark {
  /** The text of every stream cut begins with this: gzip's magic number in base64. */
  public static final String CUT_PREFIX = "H4sI";

  /** The overwrite count of a version 1 bookmark, which stored none. No real count is greater. */
  private static final long NOT_COUNTED = Long.MAX_VALUE;

  private static final int VERSION = 3;
  private static final Pattern ALLOWED = Pattern.compile("[a-zA-Z0-9._-]{1,250}");

  private final String name;
  private final Cut cut;
  private final long incarnation;
  private final long overwrites;
  private final Instant savedAt;

  Bookmark(String name, Cut cut, long incarnation, long overwrites, Instant savedAt) {
    this.overwrites = overwrites;
    this.name = checkName(name);
    this.cut = cut;
    this.incarnation = incarnation;
    this.savedAt = savedAt;
  }

  /** Returns the name if it is valid for creating or moving a bookmark. */
  public static String checkNewName(String name) {
    if (isReserved(name)) {
      throw new IllegalArgumentException(
          "'"
              + name
              + "' cannot name a bookmark, because procedures would read it as another position: 'earliest', 'latest', or a stream cut, which begins with '"
              + CUT_PREFIX
              + "'. Choose another name.");
    }
    return checkName(name);
  }

  static boolean isReserved(String name) {
    return name.equalsIgnoreCase("earliest")
        || name.equalsIgnoreCase("latest")
        || name.startsWith(CUT_PREFIX);
  }

  /** Returns the name if it is valid for a stored bookmark, which may have a reserved name. */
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

  /** Returns how often the stream had been overwritten when it was at this position. */
  public long overwrites() {
    return overwrites;
  }

  public Instant savedAt() {
    return savedAt;
  }

  byte[] toBytes() {
    // Write the oldest version that can hold this bookmark, so that jobs of earlier releases can
    // still read it.
    int version = cut.isInsideEvents() ? VERSION : overwrites != NOT_COUNTED ? 2 : 1;
    StoredWriter out =
        new StoredWriter(version)
            .putString(name)
            .putString(cut.stream().toString())
            .putLongMap(cut.offsets())
            .putLong(incarnation)
            .putLong(savedAt.toEpochMilli());
    if (version >= 2) {
      out.putLong(overwrites);
    }
    if (version >= 3) {
      out.putLongMap(RowOffset.packedRowsOf(cut.positions()));
    }
    return out.finish();
  }

  static Bookmark fromBytes(byte[] bytes) throws IOException {
    StoredReader in = new StoredReader("bookmark", bytes, VERSION);
    String name = in.getParsed(Bookmark::checkName);
    StreamName stream = in.getParsed(text -> StreamName.parse(text, null));
    Map<Long, Long> offsets = in.getLongMap();
    long incarnation = in.getLong();
    Instant savedAt = Instant.ofEpochMilli(in.getLong());
    long overwrites = in.version() == 1 ? NOT_COUNTED : in.getLong();
    Map<Long, Long> rows = in.version() >= 3 ? in.getLongMap() : Map.of();
    in.finish();
    Cut cut = Cut.at(stream, RowOffset.unpack(offsets, rows));
    return new Bookmark(name, cut, incarnation, overwrites, savedAt);
  }
}
