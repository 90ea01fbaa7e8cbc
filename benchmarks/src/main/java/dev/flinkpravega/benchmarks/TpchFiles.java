package dev.flinkpravega.benchmarks;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.ScratchDirectory;
import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.GenericRowData;

/** TPC-H's tables at one scale as CSV files, which are kept from one run to the next. */
@Internal
public final class TpchFiles {
  private static final int PARTS = 4;

  final double scale;
  private final Path folder;

  /** Generates the files if they are missing. */
  TpchFiles(Path cache, double scale) throws IOException {
    this.scale = scale;
    folder = Files.createDirectories(cache).toAbsolutePath().resolve("scale-" + scale);
    if (Files.exists(folder)) {
      return;
    }
    // In a process of its own, since the generator never frees its 300 MB of text.
    try (ScratchDirectory scratch = new ScratchDirectory(cache, "unfinished")) {
      Path files = scratch.path().resolve("files");
      ProcessBuilder command =
          new ProcessBuilder(
              ChildProcess.jdkProgram("java"),
              "-Xmx2g",
              "-XX:+UseParallelGC",
              "-cp",
              System.getProperty("java.class.path"),
              TpchFiles.class.getName(),
              files.toString(),
              Double.toString(scale));
      try (ChildProcess generator =
          ChildProcess.startGuarded("TPC-H's generator", command, scratch.path().resolve("log"))) {
        if (generator.awaitExit(Duration.ofMinutes(2 + (long) (3 * scale))) != 0) {
          throw new IOException("Could not generate TPC-H's tables:\n" + generator.log());
        }
      }
      Files.move(files, folder);
    }
  }

  /** Writes every table into the folder {@code args[0]}, at the scale {@code args[1]}. */
  public static void main(String[] args) {
    for (TpchTable<?> table : TpchTable.getTables()) {
      IntStream.rangeClosed(1, PARTS)
          .parallel()
          .forEach(part -> write(Path.of(args[0]), table, Double.parseDouble(args[1]), part));
    }
  }

  private static <E extends TpchEntity> void write(
      Path folder, TpchTable<E> table, double scale, int part) {
    try (Writer out =
        Files.newBufferedWriter(
            Files.createDirectories(folder.resolve(table.getTableName())).resolve(part + ".csv"))) {
      StringBuilder line = new StringBuilder();
      for (E entity : table.createGenerator(scale, part, PARTS)) {
        line.setLength(0);
        for (TpchColumn<E> column : table.getColumns()) {
          Column.Type type = TpchRows.type(column);
          if (type == Column.Type.DATE) {
            line.append(LocalDate.ofEpochDay(column.getDate(entity)));
          } else if (type == Column.Type.STRING) {
            line.append(column.getString(entity));
          } else {
            line.append(TpchRows.value(column, entity));
          }
          line.append('|');
        }
        line.setCharAt(line.length() - 1, '\n');
        out.append(line);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static List<String> tables() {
    return TpchTable.getTables().stream().map(TpchTable::getTableName).collect(Collectors.toList());
  }

  static List<Column> columns(String table) {
    return TpchTable.getTable(table).getColumns().stream()
        .map(column -> Column.of(column.getColumnName(), TpchRows.type(column)))
        .collect(Collectors.toList());
  }

  Map<String, String> source(String table) {
    return Map.of(
        "connector", "filesystem",
        "path", folder.resolve(table).toUri().toString(),
        "format", "csv",
        "csv.field-delimiter", "|");
  }

  /** Of the table's rows, read without Flink. */
  Totals totals(String table) throws IOException {
    List<Column> columns = columns(table);
    GenericRowData row = new GenericRowData(columns.size());
    Totals totals = new Totals();
    for (int part = 1; part <= PARTS; part++) {
      try (Stream<String> lines = Files.lines(folder.resolve(table).resolve(part + ".csv"))) {
        lines.forEach(
            line -> {
              String[] fields = line.split("\\|", -1);
              for (int i = 0; i < fields.length; i++) {
                row.setField(i, columns.get(i).parse(fields[i]));
              }
              totals.addRow(row, columns);
            });
      }
    }
    return totals;
  }
}
