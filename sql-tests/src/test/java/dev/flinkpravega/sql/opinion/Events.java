package dev.flinkpravega.sql.opinion;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.arrow.ArrowEvent;
import dev.flinkpravega.arrow.Column;
import dev.flinkpravega.arrow.Field;
import dev.flinkpravega.sql.SqlSession;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/**
 * Turns JSON rows into events of columns, and back. That takes the connector's sink and its parser;
 * {@code PyArrowTest} holds those two to Arrow's standard.
 */
final class Events {
  private Events() {}

  static boolean isPacked(byte[] event) {
    return event[0] == (byte) 0xFF;
  }

  /** The WITH clause of a new file that has these lines. */
  static String inFile(List<String> lines, Format format) {
    Path file = Path.of(URI.create(SqlSession.newDirectory())).resolve("rows");
    try {
      Files.write(file, lines);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return String.format(
        " WITH ('connector' = 'filesystem', 'path' = '%s', 'format' = '%s')",
        file.toUri(), format.identifier());
  }

  /**
   * Appends rows and deletions in their order, routed by column k, and sees some of them packed.
   */
  static void pack(SqlSession scope, String stream, String columns, List<String> rows) {
    long before = scope.pravega().readAllBytes(stream).stream().filter(Events::isPacked).count();
    SqlSession sql = new SqlSession().set("parallelism.default", 1).batch();
    String fields = " (" + columns + ", `__deleted` BOOLEAN)";
    sql.tables().executeSql("CREATE TABLE lines" + fields + inFile(rows, Format.JSON));
    sql.tables()
        .executeSql(
            "CREATE TABLE packed"
                + fields
                + scope.with(stream, "format=pravega-arrow", "sink.routing-key.field.name=k"));
    sql.rows("INSERT INTO packed SELECT * FROM lines");
    assertThat(scope.pravega().readAllBytes(stream))
        .as("events of columns in %s", stream)
        .filteredOn(Events::isPacked)
        .hasSizeGreaterThan((int) before);
  }

  /** Each row of an event as JSON. Its columns must be integers or booleans. */
  static List<String> rowsOf(byte[] event) {
    if (!isPacked(event)) {
      return List.of(new String(event, UTF_8));
    }
    Column all;
    try {
      all = ArrowEvent.parse(event, 1 << 20).columns();
    } catch (IOException e) {
      throw new AssertionError(e.getMessage(), e);
    }
    List<String> rows = new ArrayList<>();
    for (int row = 0; row < all.length; row++) {
      StringJoiner fields = new StringJoiner(",", "{", "}");
      for (Column column : all.children) {
        fields.add("\"" + column.field.name + "\":" + value(column, row));
      }
      rows.add(fields.toString());
    }
    return rows;
  }

  private static String value(Column column, int row) {
    if (column.isNull(row)) {
      return "null";
    }
    long number = column.number(row);
    return column.field.kind == Field.Kind.BOOL
        ? Boolean.toString(number != 0)
        : Long.toString(number);
  }
}
