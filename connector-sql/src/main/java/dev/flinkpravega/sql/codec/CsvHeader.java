package dev.flinkpravega.sql.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;

/** Recognizes a CSV header: a line whose values are the columns' names, in any letter case. */
final class CsvHeader implements Serializable {
  private static final long serialVersionUID = 1L;

  private final CsvLines lines;
  private final ArrayList<String> names = new ArrayList<>();
  private final HashSet<String> anyName;
  private final boolean possible;

  CsvHeader(RowType row, CsvLines lines) {
    this.lines = lines;
    row.getFieldNames().forEach(name -> names.add(name.toLowerCase(Locale.ROOT)));
    anyName = new HashSet<>(names);
    // If the table has a single string column, a header cannot be told from a row.
    possible =
        names.size() > 1
            || row.getChildren().stream()
                .anyMatch(type -> !type.is(LogicalTypeFamily.CHARACTER_STRING));
  }

  /**
   * Whether the line is a header. Throws if it has the names in another order, because its rows
   * would be misread.
   */
  boolean matches(byte[] line) throws IOException {
    if (!possible || !beginsWithAName(line)) {
      return false;
    }
    List<String> values = new ArrayList<>();
    String delimiter = Pattern.quote(String.valueOf(lines.delimiter()));
    for (String value : new String(line, UTF_8).split(delimiter, -1)) {
      values.add(bare(value));
    }
    if (values.equals(names)) {
      return true;
    }
    if (values.size() == names.size() && anyName.equals(new HashSet<>(values))) {
      throw new IOException(
          String.format(
              "The event has the CSV header %s, and the table's columns are %s. CSV is read by position, so declare the columns in the header's order.",
              values, names));
    }
    return false;
  }

  boolean beginsWithAName(byte[] line) {
    int end = 0;
    while (end < line.length && line[end] != lines.delimiter()) {
      end++;
    }
    return anyName.contains(bare(new String(line, 0, end, UTF_8)));
  }

  private String bare(String value) {
    String text = (value.startsWith("\uFEFF") ? value.substring(1) : value).strip();
    return lines.unquoted(text).strip().toLowerCase(Locale.ROOT);
  }
}
