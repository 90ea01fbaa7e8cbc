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
 * What the scans of one job have looked up in Pravega. The first to ask decides for all, so that
 * two scans of a stream read the same events while writers append. Thread-safe; its methods block.
 */
final class JobLookups {
  /** By stream name, then by server, then by question. */
  private final Map<StreamName, Map<ConnectionSettings, Map<String, Object>>> answers =
      new ConcurrentHashMap<>();

  /** By credentials too, which decide what is listed. */
  private final Map<Map.Entry<ConnectionSettings, String>, List<String>> scopes = new HashMap<>();

  static JobLookups of(SplitEnumeratorContext<?> context) {
    return HostJob.shared(context, JobLookups.class, JobLookups::new);
  }

  /** The job's answer to a question about a stream, at whichever address of its server. */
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
