package dev.flinkpravega.sql.opinion;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sql.SqlSession;
import dev.flinkpravega.sql.opinion.Combination.Checkpoints;
import dev.flinkpravega.sql.opinion.Combination.End;
import dev.flinkpravega.sql.opinion.Rows.Change;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** Runs one combination's query, on Pravega or on files. */
final class Answers {
  private static final long PATIENCE_SECONDS = 60;

  private final Combination combination;
  private final SqlSession shared;
  private final PlainClient pravega;
  private final List<Rows> tables;

  /** The streams are made in the scope of {@code shared}. */
  Answers(Combination combination, SqlSession shared) {
    this.combination = combination;
    this.shared = shared;
    pravega = shared.pravega();
    tables =
        combination
            .query
            .tables
            .chars()
            .mapToObj(table -> new Rows((char) table, combination))
            .collect(Collectors.toList());
  }

  /** The plainest way: Flink's file source, one file a table, one subtask and no checkpoints. */
  List<String> fromFiles() {
    SqlSession sql = new SqlSession().set("parallelism.default", 1);
    for (Rows rows : tables) {
      Format format = rows.areChanges() ? Format.DEBEZIUM_JSON : Format.JSON;
      create(sql, rows, Events.inFile(texts(format, rows.changes), format));
    }
    return rowsOf(sql.tables().executeSql(combination.query.text));
  }

  private static List<String> texts(Format format, List<Change> changes) {
    return changes.stream()
        .map(change -> new String(format.encode(change), UTF_8))
        .collect(Collectors.toList());
  }

  List<String> fromPravega() {
    SqlSession sql = new SqlSession().set("parallelism.default", combination.parallelism);
    if (combination.batch) {
      sql.batch();
    }
    if (combination.checkpoints != Checkpoints.NONE) {
      sql.checkpointing()
          .set(
              "execution.checkpointing.unaligned.enabled",
              combination.checkpoints == Checkpoints.UNALIGNED);
    }
    boolean live = combination.end == End.SEALED_LATER;
    for (Rows rows : tables) {
      pravega.createStream(stream(rows), combination.segments.epochs.get(0));
      write(rows, rows.changes.subList(0, share(rows)));
      if (!live) {
        writeTheRest(rows);
      }
      create(
          sql,
          rows,
          shared.with(
              stream(rows),
              "format=" + combination.formatOf(rows).identifier(),
              "scan.assignment=" + combination.assignment,
              markEnd(rows)));
    }
    TableResult result = sql.tables().executeSql(combination.query.text);
    if (live) {
      sql.watch(result).awaitRunning();
      tables.forEach(this::writeTheRest);
    }
    return rowsOf(result);
  }

  private static void create(SqlSession sql, Rows rows, String with) {
    sql.tables().executeSql("CREATE TABLE " + rows.table + " (" + rows.columns() + ")" + with);
  }

  private String stream(Rows rows) {
    return rows.table + combination.number;
  }

  /** The first epoch gets two shares, so that it has rows both before and after a query starts. */
  private int share(Rows rows) {
    return rows.changes.size() / (combination.segments.epochs.size() + 1);
  }

  private void writeTheRest(Rows rows) {
    List<Integer> epochs = combination.segments.epochs;
    for (int epoch = 0; epoch < epochs.size(); epoch++) {
      if (epoch > 0) {
        pravega.scale(stream(rows), epochs.get(epoch));
      }
      int from = (epoch + 1) * share(rows);
      int to = epoch == epochs.size() - 1 ? rows.changes.size() : from + share(rows);
      if (packs(rows)) {
        List<String> texts = texts(Format.JSON, rows.changes.subList(from, to));
        Events.pack(shared, stream(rows), "k STRING, v INT, ms BIGINT", texts);
      } else {
        write(rows, rows.changes.subList(from, to));
      }
    }
    if (!combination.end.isBounded()) {
      pravega.seal(stream(rows));
    }
  }

  /** The first share is in JSON events all the same, as in a table that has changed over. */
  private boolean packs(Rows rows) {
    return combination.formatOf(rows) == Format.PRAVEGA_ARROW;
  }

  private void write(Rows rows, List<Change> changes) {
    pravega.writeBytes(
        stream(rows),
        changes.size(),
        i -> changes.get(i).row().k,
        i -> combination.formatOf(rows).encode(changes.get(i)));
  }

  /** Returns the option that ends the read here. */
  private String markEnd(Rows rows) {
    if (combination.end == End.LATEST) {
      return "scan.bounded.mode=latest";
    }
    if (!combination.end.isBounded()) {
      return "scan.bounded.mode";
    }
    String cut = pravega.tailCut(stream(rows));
    write(rows, List.of(Rows.STRAY));
    if (combination.end == End.STREAM_CUT) {
      return "scan.end-streamcuts=" + cut;
    }
    try (PravegaConnection connection =
            PravegaConnection.open(ConnectionSettings.of(pravega.controllerUri().toString()));
        Bookmarks bookmarks = new Bookmarks(connection)) {
      bookmarks.create("end", Cut.parse(cut), 0);
    }
    return "scan.bounded.bookmark=end";
  }

  /** What is left once every retraction is applied; sorted, unless the query sorts. */
  private List<String> rowsOf(TableResult result) {
    JobClient job = result.getJobClient().orElseThrow();
    CompletableFuture<Void> deadline =
        CompletableFuture.runAsync(
            job::cancel, CompletableFuture.delayedExecutor(PATIENCE_SECONDS, TimeUnit.SECONDS));
    List<String> rows = new ArrayList<>();
    try {
      result.collect().forEachRemaining(row -> apply(row, rows));
    } catch (RuntimeException e) {
      throw deadline.isDone()
          ? new IllegalStateException("The query did not end in " + PATIENCE_SECONDS + " s.", e)
          : e;
    } finally {
      deadline.cancel(false);
    }
    if (combination.query != Query.SORT) {
      Collections.sort(rows);
    }
    return rows;
  }

  private static void apply(Row row, List<String> rows) {
    boolean adds = row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER;
    String fields = row.toString().substring(2);
    if (adds) {
      rows.add(fields);
    } else if (!rows.remove(fields)) {
      rows.add("retraction of the absent row " + fields);
    }
  }
}
