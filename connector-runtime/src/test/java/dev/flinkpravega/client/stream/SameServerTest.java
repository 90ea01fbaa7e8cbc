package dev.flinkpravega.client.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.local.LocalPravega;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import io.pravega.controller.stream.api.grpc.v1.Controller;
import io.pravega.controller.stream.api.grpc.v1.ControllerServiceGrpc;
import java.net.InetSocketAddress;
import java.net.URI;
import org.junit.jupiter.api.Test;

class SameServerTest {
  private static final StreamName STREAM = StreamName.of("scope", "stream");

  @Test
  void controllersAreOfOneServerIfTheyNameTheSameSegmentStore() throws Exception {
    URI real = LocalPravega.shared().controllerUri();
    Server other =
        NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0))
            .addService(new OtherController())
            .build()
            .start();
    try (PravegaConnection connection =
        PravegaConnection.open(ConnectionSettings.of(real.toString()))) {
      Streams streams = new Streams(connection);
      assertThat(streams.isAlsoAt(ConnectionSettings.of("127.0.0.1:" + real.getPort()), STREAM))
          .isTrue();
      assertThat(streams.isAlsoAt(ConnectionSettings.of("127.0.0.1:" + other.getPort()), STREAM))
          .isFalse();
    } finally {
      other.shutdownNow();
    }
  }

  /** Names a store of its own, to which nobody connects. */
  private static final class OtherController
      extends ControllerServiceGrpc.ControllerServiceImplBase {
    @Override
    public void getURI(Controller.SegmentId segment, StreamObserver<Controller.NodeUri> answer) {
      answer.onNext(Controller.NodeUri.newBuilder().setEndpoint("localhost").setPort(1).build());
      answer.onCompleted();
    }
  }
}
