package dev.flinkpravega.client;

import io.grpc.ManagedChannelBuilder;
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

  /** Our gRPC is relocated, so a client from another jar would misread its failures and buffers. */
  static void checkOwnClient() {
    try {
      var unused =
          ControllerImpl.class.getConstructor(
              ManagedChannelBuilder.class,
              ControllerImplConfig.class,
              ScheduledExecutorService.class);
    } catch (NoSuchMethodException e) {
      throw new UnrecoverableException(
          "Another pravega-client comes before the connector's jar on the class path. Put the connector first, or leave that client out: the connector's jar holds one.",
          e);
    }
  }

  @Override
  public CompletableFuture<PravegaNodeUri> getEndpointForSegment(String segment) {
    return getPravegaNodeUri(Segment.fromScopedName(segment));
  }
}
