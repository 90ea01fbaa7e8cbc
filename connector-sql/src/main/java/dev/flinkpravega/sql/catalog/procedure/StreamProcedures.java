package dev.flinkpravega.sql.catalog.procedure;

import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** The procedures for streams. Flink calls them by reflection, so they are public. */
@Internal
public final class StreamProcedures {

  private StreamProcedures() {}

  /** {@code sys.create_stream}. DROP statements never delete a stream that was created this way. */
  public static final class Create extends SysProcedure {
    Create(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(
        argument = {
          @ArgumentHint(name = "stream", type = @DataTypeHint("STRING")),
          @ArgumentHint(name = "segments", type = @DataTypeHint("INT"), isOptional = true),
          @ArgumentHint(name = "retention_time", type = @DataTypeHint("STRING"), isOptional = true),
          @ArgumentHint(name = "retention_size", type = @DataTypeHint("STRING"), isOptional = true),
          @ArgumentHint(name = "events_per_second", type = @DataTypeHint("INT"), isOptional = true),
          @ArgumentHint(
              name = "bytes_per_second",
              type = @DataTypeHint("STRING"),
              isOptional = true)
        })
    public String[] call(
        ProcedureContext context,
        @Nullable String stream,
        @Nullable Integer segments,
        @Nullable String retentionTime,
        @Nullable String retentionSize,
        @Nullable Integer eventsPerSecond,
        @Nullable String bytesPerSecond) {

      String text = given("stream", stream).strip();
      if (!text.contains("/")) {
        throw new IllegalArgumentException(
            "Name the stream with its scope, as in 'my-scope/" + text + "'.");
      }
      StreamName name = StreamName.parse(text, null);
      StreamCreation how =
          StreamCreation.withSegments(segments == null ? 1 : checkSegments(segments));
      if (retentionTime != null) {
        how = how.withRetentionTime(duration("retention_time", retentionTime));
      }
      if (retentionSize != null) {
        how =
            how.withRetentionSize(
                parse("retention_size", retentionSize, "10 gb", MemorySize::parseBytes));
      }
      if (eventsPerSecond != null) {
        how = how.withEventsPerSecond(eventsPerSecond);
      }
      if (bytesPerSecond != null) {
        how =
            how.withBytesPerSecond(
                parse("bytes_per_second", bytesPerSecond, "5 mb", MemorySize::parseBytes));
      }
      boolean created = new Streams(connection()).create(name, how);
      return new String[] {
        created
            ? "Created stream " + name + "."
            : "Stream " + name + " exists, and was left as it is."
      };
    }
  }

  /** {@code sys.describe_stream}. */
  public static final class Describe extends SysProcedure {
    Describe(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(
        argument = {@ArgumentHint(name = "stream", type = @DataTypeHint("STRING"))},
        output =
            @DataTypeHint(
                "ROW<`stream` STRING, segments INT, sealed BOOLEAN, size_bytes BIGINT, scaling STRING,"
                    + " retention STRING, head STRING, tail STRING>"))
    public Row[] call(ProcedureContext context, @Nullable String stream) {

      StreamName name = existingStream(stream);
      StreamAdmin admin = new StreamAdmin(connection());
      TableState now = History.stateOf(connection(), name);
      Cut head = now.head;
      Cut tail = now.tail();
      OptionalLong bytes = new CutGeometry(connection()).bytesAfter(head);
      return new Row[] {
        Row.of(
            name.toString(),
            tail.offsets().size(),
            tail.offsets().isEmpty(),
            bytes.isPresent() ? bytes.getAsLong() : null,
            admin.scaling(name),
            admin.retention(name),
            head.asText(),
            text(tail))
      };
    }
  }

  /** {@code sys.scale_stream}. */
  public static final class Scale extends SysProcedure {
    Scale(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(
        argument = {
          @ArgumentHint(name = "stream", type = @DataTypeHint("STRING")),
          @ArgumentHint(name = "segments", type = @DataTypeHint("INT"))
        })
    public String[] call(
        ProcedureContext context, @Nullable String stream, @Nullable Integer segments) {

      int count = checkSegments(given("segments", segments));
      StreamName name = existingStream(stream);
      new StreamAdmin(connection()).scale(name, count);
      return new String[] {
        "Stream " + name + " has " + count + (count == 1 ? " segment." : " segments.")
      };
    }
  }

  /** {@code sys.truncate_stream}. */
  public static final class Truncate extends SysProcedure {
    Truncate(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(
        argument = {
          @ArgumentHint(name = "stream", type = @DataTypeHint("STRING")),
          @ArgumentHint(name = "before", type = @DataTypeHint("STRING"))
        })
    public String[] call(
        ProcedureContext context, @Nullable String stream, @Nullable String before) {

      StreamName name = existingStream(stream);
      Cut head = History.stateOf(connection(), name).head;
      CutGeometry geometry = new CutGeometry(connection());
      Cut cut = geometry.validAtOrBefore(position(name, given("before", before)));
      if (geometry.isAtOrBefore(cut, head)) {
        return new String[] {"Stream " + name + " has nothing before that position."};
      }
      refusePassingHolds(cut);
      new StreamAdmin(connection()).truncate(cut);
      return new String[] {"Truncated stream " + name + "."};
    }

    private void refusePassingHolds(Cut cut) {
      try (Bookmarks bookmarks = new Bookmarks(connection())) {
        Optional<String> holder = bookmarks.holderBefore(cut);
        if (holder.isPresent()) {
          throw new IllegalArgumentException(
              String.format(
                  "Bookmark '%s' holds events of stream '%s' that this truncation would"
                      + " remove. Truncate at that bookmark, or drop it first.",
                  holder.get(), cut.stream()));
        }
      }
    }
  }

  /** {@code sys.seal_stream}. */
  public static final class Seal extends SysProcedure {
    Seal(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(argument = {@ArgumentHint(name = "stream", type = @DataTypeHint("STRING"))})
    public String[] call(ProcedureContext context, @Nullable String stream) {

      StreamName name = existingStream(stream);
      // Reading the state finishes a pending overwrite, which cannot truncate a sealed stream.
      History.stateOf(connection(), name);
      new StreamAdmin(connection()).seal(name);
      return new String[] {"Sealed stream " + name + "."};
    }
  }

  private static int checkSegments(int count) {
    if (count < 1 || count > StreamAdmin.MOST_SEGMENTS) {
      throw new IllegalArgumentException(
          "Argument 'segments' must be from 1 to "
              + StreamAdmin.MOST_SEGMENTS
              + ", not "
              + count
              + ".");
    }
    return count;
  }
}
