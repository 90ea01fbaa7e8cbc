package dev.flinkpravega.sink;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.sink.writeahead.WriteAheadSettings;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** Where and how a sink writes; nothing here depends on the type of its rows. */
final class SinkSettings implements Serializable {
  private static final long serialVersionUID = 1L;

  final ConnectionSettings connection;
  final StreamName stream;
  final @Nullable StreamCreation creation;
  final Semantic semantic;
  final WriteAheadSettings writeAhead;
  final boolean propagateWatermarks;

  SinkSettings(
      ConnectionSettings connection,
      StreamName stream,
      @Nullable StreamCreation creation,
      Semantic semantic,
      WriteAheadSettings writeAhead,
      boolean propagateWatermarks) {
    this.connection = connection;
    this.stream = stream;
    this.creation = creation;
    this.semantic = semantic;
    this.writeAhead = writeAhead;
    this.propagateWatermarks = propagateWatermarks;
  }
}
