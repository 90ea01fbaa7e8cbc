package dev.flinkpravega.client.stream;

import dev.flinkpravega.client.ConnectionSettings;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.streaming.api.lineage.LineageDatasetFacet;

/** A stream, or a pattern of streams, as Flink's lineage graph shows it. */
@Internal
public final class StreamLineage implements LineageDataset {
  private final String namespace;
  private final String name;

  public StreamLineage(ConnectionSettings settings, String name) {
    this.namespace = "pravega://" + settings.controllerUri().getAuthority();
    this.name = name;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String namespace() {
    return namespace;
  }

  @Override
  public Map<String, LineageDatasetFacet> facets() {
    return Map.of();
  }
}
