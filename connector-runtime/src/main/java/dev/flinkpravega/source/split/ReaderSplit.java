package dev.flinkpravega.source.split;

import dev.flinkpravega.client.StreamName;
import org.apache.flink.annotation.Internal;

/** Tells a reader which reader group to join. It is never part of a checkpoint. */
@Internal
public final class ReaderSplit implements PravegaSplit {
  private final StreamName group;

  public ReaderSplit(StreamName group) {
    this.group = group;
  }

  public StreamName group() {
    return group;
  }

  @Override
  public String splitId() {
    return group.toString();
  }
}
