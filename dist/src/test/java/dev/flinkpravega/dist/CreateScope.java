package dev.flinkpravega.dist;

import io.grpc.ManagedChannelBuilder;
import io.netty.buffer.Unpooled;
import io.pravega.client.admin.StreamManager;
import java.net.URI;
import org.apache.flink.table.functions.ScalarFunction;

/** A user's function, compiled against the ordinary pravega-client, Netty and gRPC. */
public final class CreateScope extends ScalarFunction {
  private static final long serialVersionUID = 1L;

  public boolean eval(String controllerUri, String scope) {
    URI controller = URI.create(controllerUri);
    ManagedChannelBuilder.forAddress(controller.getHost(), controller.getPort()).build().shutdown();
    Unpooled.buffer().release();
    try (StreamManager streams = StreamManager.create(controller)) {
      return streams.createScope(scope);
    }
  }
}
