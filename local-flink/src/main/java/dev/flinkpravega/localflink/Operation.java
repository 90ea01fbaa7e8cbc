package dev.flinkpravega.localflink;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpravega.local.Waits;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** A statement that the SQL Gateway is running. */
public final class Operation implements AutoCloseable {
  private final Rest rest;
  private final String path;
  private final Deque<String> fetched = new ArrayDeque<>();
  private String nextPage;
  private boolean ended;
  private List<String> columns = List.of();

  Operation(Rest rest, String path) {
    this.rest = rest;
    this.path = path;
    this.nextPage = path + "/result/0";
  }

  /**
   * Waits for this many more rows, or for the last. A row is its fields joined by commas; one that
   * is no insertion starts with its kind, as in {@code DELETE a,1}.
   */
  public List<String> take(int count) {
    Waits.until(
        "rows of " + path,
        () -> {
          boolean more = true;
          while (more && !ended && fetched.size() < count) {
            more = fetchPage();
          }
          return ended || fetched.size() >= count;
        });
    List<String> rows = new ArrayList<>();
    while (rows.size() < count && !fetched.isEmpty()) {
      rows.add(fetched.remove());
    }
    return rows;
  }

  /** The names of the result's columns, once {@link #take} has returned rows. */
  public List<String> columns() {
    return columns;
  }

  /** Whether the gateway has finished the statement, or failed it. */
  public boolean hasEnded() {
    return !Set.of("INITIALIZED", "PENDING", "RUNNING")
        .contains(rest.get(path + "/status").path("status").asText());
  }

  /** Ends the statement, which cancels the job of a query. */
  @Override
  public void close() {
    rest.send("DELETE", path + "/close", Map.of());
  }

  private boolean fetchPage() {
    JsonNode page = rest.get(nextPage);
    JsonNode rows = page.path("results").path("data");
    if (!rows.isEmpty()) {
      columns = new ArrayList<>();
      for (JsonNode column : page.path("results").path("columns")) {
        columns.add(column.path("name").asText());
      }
    }
    for (JsonNode row : rows) {
      String kind = row.path("kind").asText();
      StringJoiner text = new StringJoiner(",", kind.equals("INSERT") ? "" : kind + " ", "");
      row.path("fields").forEach(f -> text.add(f.isValueNode() ? f.asText() : f.toString()));
      fetched.add(text.toString());
    }
    ended = !page.hasNonNull("nextResultUri");
    nextPage = page.path("nextResultUri").asText();
    return !rows.isEmpty();
  }
}
