package dev.flinkpravega.sql.catalog.procedure;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmark;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.sql.options.JobSettings;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.work.CallingThread;
import dev.flinkpravega.sql.work.Task;
import dev.flinkpravega.sql.work.WorkJob;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeParseException;
import java.time.temporal.Temporal;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.streaming.api.environment.LocalStreamEnvironment;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.jspecify.annotations.Nullable;

/** The base class of the procedures. It holds their catalog and parses their arguments. */
abstract class SysProcedure implements Procedure {
  static final String EXAMPLE_TIME = "2026-01-31 08:00:00";

  final ProcedureCatalog catalog;

  SysProcedure(ProcedureCatalog catalog) {
    this.catalog = catalog;
  }

  final PravegaConnection connection() {
    return catalog.connection();
  }

  /**
   * Returns the session's configuration for a job. In a Table API program the context's
   * configuration lacks the execution target, so this restores it.
   */
  final Configuration jobSettings(ProcedureContext context) {
    Configuration settings =
        Configuration.fromMap(context.getExecutionEnvironment().getConfiguration().toMap());
    if (context.getExecutionEnvironment() instanceof LocalStreamEnvironment) {
      catalog
          .session()
          .getOptional(DeploymentOptions.TARGET)
          .ifPresent(target -> settings.set(DeploymentOptions.TARGET, target));
    }
    // Flink adds the jars of ADD JAR only to the jobs of queries.
    Set<String> jars =
        new LinkedHashSet<>(settings.getOptional(PipelineOptions.JARS).orElse(List.of()));
    FlinkInternals.userJars(catalog.settings().classLoader())
        .forEach(jar -> jars.add(jar.toString()));
    settings.set(PipelineOptions.JARS, List.copyOf(jars));
    return settings;
  }

  /**
   * Runs a task until it ends, as a job with at most {@code subtasks} subtasks. If that is 0, the
   * task runs on this thread.
   */
  final void run(ProcedureContext context, String jobName, Task task, int subtasks)
      throws Exception {
    if (subtasks > 0) {
      WorkJob.run(jobSettings(context), jobName, connection().settings(), task, subtasks);
      return;
    }
    // As in a job, formats load the session's jars through the context class loader.
    Thread thread = Thread.currentThread();
    ClassLoader own = thread.getContextClassLoader();
    thread.setContextClassLoader(catalog.settings().classLoader());
    try {
      task.run(connection(), new CallingThread(connection()));
    } finally {
      thread.setContextClassLoader(own);
    }
  }

  static <T> T given(String argument, @Nullable T value) {
    if (value == null) {
      throw new IllegalArgumentException("Argument '" + argument + "' must not be NULL.");
    }
    return value;
  }

  static <T> T parse(String argument, String text, String example, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          String.format(
              "Argument '%s' is '%s'. Expected a value such as '%s'.", argument, text, example));
    }
  }

  /**
   * Parses a duration, which must have a unit. Flink would read a bare number as milliseconds, and
   * these durations decide what is deleted.
   */
  static Duration duration(String argument, String text) {
    if (text.strip().matches("\\d+")) {
      throw new IllegalArgumentException(
          "Argument '" + argument + "' needs a unit, as in '" + text.strip() + " d'.");
    }
    Duration time = parse(argument, text, "30 d", FlinkInternals::parseDuration);
    if (time.compareTo(OptionReader.LONGEST) > 0) {
      throw new IllegalArgumentException(
          "Argument '" + argument + "' may be at most " + OptionReader.LONGEST.toDays() + " d.");
    }
    return time;
  }

  /**
   * Parses a time. Returns an {@code Instant} if it has an offset, a {@code LocalDateTime} if it
   * has none, and empty if the text is not a time.
   */
  static Optional<Temporal> time(String given) {
    String text = given.strip().replaceFirst(" +", "T").replace(" ", "");
    try {
      if (text.matches("(?i).*T.*[-+Z].*")) {
        return Optional.of(OffsetDateTime.parse(text).toInstant());
      }
      return Optional.of(
          text.contains("T") ? LocalDateTime.parse(text) : LocalDate.parse(text).atStartOfDay());
    } catch (DateTimeParseException e) {
      return Optional.empty();
    }
  }

  static ZoneId zoneOf(ProcedureContext context) {
    return new JobSettings(context.getExecutionEnvironment().getConfiguration()).zone();
  }

  /** Parses a stream argument, which may also name a table on that stream. */
  final StreamName streamName(@Nullable String text) {
    return Names.stream(catalog, given("stream", text).strip());
  }

  /** Parses a table argument, which may also name a stream that has exactly one table. */
  final ObjectPath existingTable(@Nullable String text) {
    return Names.table(catalog, given("table", text).strip());
  }

  final StreamName existingStream(@Nullable String text) {
    StreamName stream = streamName(text);
    Streams streams = new Streams(connection());
    if (!streams.exists(stream)) {
      throw new IllegalArgumentException(
          "Stream '" + stream + "' does not exist. " + streams.neighbours(stream));
    }
    return stream;
  }

  final String existingScope(@Nullable String text) {
    String scope = StreamName.checkName("scope", given("scope", text).strip());
    if (!new Streams(connection()).scopeExists(scope)) {
      throw new IllegalArgumentException(
          "Scope '" + scope + "' does not exist. SHOW DATABASES lists those that do.");
    }
    return scope;
  }

  /** Resolves 'earliest', 'latest', the text of a stream cut, or the name of a bookmark. */
  final Cut position(StreamName stream, String text) {
    String position = text.strip();
    if (position.equalsIgnoreCase("earliest")) {
      refuseIfAlsoABookmark(stream, position);
      return new Streams(connection()).head(stream);
    }
    if (position.equalsIgnoreCase("latest")) {
      refuseIfAlsoABookmark(stream, position);
      return History.stateOf(connection(), stream).tail();
    }
    if (position.startsWith(Bookmark.CUT_PREFIX)) {
      Cut cut = Cut.parse(position);
      if (!cut.stream().equals(stream)) {
        throw new IllegalArgumentException(
            "The stream cut belongs to stream '" + cut.stream() + "', not to '" + stream + "'.");
      }
      return new CutGeometry(connection()).checked(cut);
    }
    try (Bookmarks bookmarks = new Bookmarks(connection())) {
      return bookmarks.require(stream, position);
    }
  }

  /** Releases up to 0.2.0 allowed a bookmark to be named 'earliest' or 'latest'. */
  private void refuseIfAlsoABookmark(StreamName stream, String word) {
    try (Bookmarks bookmarks = new Bookmarks(connection())) {
      for (Bookmark bookmark : bookmarks.list(stream)) {
        if (bookmark.name().equalsIgnoreCase(word)) {
          throw new IllegalArgumentException(
              String.format(
                  "Stream '%1$s' has a bookmark '%2$s', so '%3$s' could mean two positions. For the bookmark, give its stream_cut from CALL sys.bookmarks('%1$s'). Otherwise first run CALL sys.drop_bookmark('%1$s', '%2$s').",
                  stream, bookmark.name(), word));
        }
      }
    }
  }

  /** Formats a stream cut as text that Pravega's own client also accepts. */
  final String text(Cut cut) {
    return new CutGeometry(connection()).validAtOrBefore(cut).asText();
  }
}
