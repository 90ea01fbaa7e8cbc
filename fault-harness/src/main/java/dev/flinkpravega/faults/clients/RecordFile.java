package dev.flinkpravega.faults.clients;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpravega.faults.checker.Outcome;
import dev.flinkpravega.faults.checker.Request;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The history, as a file with a line of JSON for each request as it is asked, and another as it is
 * answered. Thread-safe.
 */
public final class RecordFile {
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .setDefaultPropertyInclusion(JsonInclude.Include.NON_EMPTY)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  private final Path file;
  private final long origin = System.nanoTime();
  private final List<Request> answered = new ArrayList<>();
  private int marks;

  public RecordFile(Path file) {
    this.file = file;
  }

  /** Each request once. One that was never answered is unknown. */
  public static List<Request> read(Path file) {
    Map<Integer, Request> requests = new TreeMap<>();
    try {
      for (String line : Files.readAllLines(file)) {
        Request request = JSON.readValue(line, Request.class);
        requests.put(request.mark, request);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return List.copyOf(requests.values());
  }

  public long now() {
    return System.nanoTime() - origin;
  }

  /** In the order of their answers. */
  public synchronized List<Request> answered() {
    return List.copyOf(answered);
  }

  synchronized int nextMark() {
    return ++marks;
  }

  public synchronized void asked(Request request) {
    request.began = now();
    append(request);
  }

  public synchronized void told(Request request, List<String> rows) {
    request.rows = rows;
    end(request, Outcome.ACKNOWLEDGED);
  }

  synchronized void failed(Request request, String error) {
    request.error = error;
    end(request, Outcome.ofError(error));
  }

  private void end(Request request, Outcome outcome) {
    request.ended = now();
    // A read that has failed gave no rows, whatever its error says.
    request.outcome =
        request.error.isEmpty() || request.action.changesRows() || outcome != Outcome.ACKNOWLEDGED
            ? outcome
            : Outcome.UNKNOWN;
    answered.add(request);
    append(request);
  }

  private void append(Request request) {
    // The time of day leads to the processes' logs.
    ObjectNode line =
        JSON.createObjectNode().put("time", LocalTime.now(ZoneId.systemDefault()).toString());
    line.setAll(JSON.<ObjectNode>valueToTree(request));
    try {
      Files.createDirectories(file.toAbsolutePath().getParent());
      Files.writeString(file, line + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
