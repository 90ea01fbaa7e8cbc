package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.flink.HostJob;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;

/**
 * Caches what the scans of one job have looked up in Pravega. All scans get the first result, so
 * two scans of a stream read the same events even while writers append. It is thread-safe, and its
 * methods block.
 */
final class JobLookups {
  /** By stream name, then by server, then by question. */
  private final Map<StreamName, Map<ConnectionSettings, Map<String, Object>>> answers =
      new ConcurrentHashMap<>();

  /** The streams of each scope. The key includes the credentials, which decide what is listed. */
  private final Map<Map.Entry<ConnectionSettings, String>, List<String>> scopes = new HashMap<>();

  static JobLookups of(SplitEnumeratorContext<?> context) {
    return HostJob.shared(context, JobLookups.class, JobLookups::new);
  }

  /**
   * Runs a lookup once for each job, stream and question, even if scans reach the server at
   * different addresses.
   */
  <T> T once(
      PravegaConnection connection,
      StreamName stream,
      String question,
      Class<T> type,
      Supplier<T> lookUp) {
    Map<ConnectionSettings, Map<String, Object>> servers =
        answers.computeIfAbsent(stream, first -> new HashMap<>());
    synchronized (servers) {
      ConnectionSettings server =
          servers.keySet().stream()
              .filter(known -> new Streams(connection).isAlsoAt(known, stream))
              .findAny()
              .orElse(connection.settings());
      return type.cast(
          servers
              .computeIfAbsent(server, first -> new HashMap<>())
              .computeIfAbsent(question, first -> lookUp.get()));
    }
  }

  synchronized List<String> streamsOf(PravegaConnection connection, String scope) {
    return scopes.computeIfAbsent(
        Map.entry(connection.settings(), scope), first -> new Streams(connection).list(scope));
  }
}
