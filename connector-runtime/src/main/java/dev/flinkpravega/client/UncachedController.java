package dev.flinkpravega.client;

import io.pravega.client.control.impl.ControllerImpl;
import io.pravega.client.control.impl.ControllerImplConfig;
import io.pravega.client.segment.impl.Segment;
import io.pravega.shared.protocol.netty.PravegaNodeUri;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;

/**
 * Asks where a segment is each time that it is opened. The client would keep the answer for 20 s,
 * even a failure or a store that has died, and so draw out every short outage.
 */
final class UncachedController extends ControllerImpl {
  UncachedController(ControllerImplConfig config, ScheduledExecutorService executor) {
    super(config, executor);
  }

  @Override
  public CompletableFuture<PravegaNodeUri> getEndpointForSegment(String segment) {
    return getPravegaNodeUri(Segment.fromScopedName(segment));
  }
}
