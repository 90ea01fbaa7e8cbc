package io.pravega.controller.server.rpc.grpc;

import com.google.common.util.concurrent.AbstractIdleService;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.pravega.common.tracing.RequestTracker;
import io.pravega.controller.server.ControllerService;
import io.pravega.controller.server.rpc.grpc.v1.ControllerServiceImpl;
import io.pravega.controller.server.security.auth.GrpcAuthHelper;
import io.pravega.shared.controller.tracing.RPCTracingHelpers;
import io.pravega.shared.rest.security.AuthHandlerManager;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/**
 * The controller's endpoint, on loopback. Pravega's class of this name listens on all interfaces
 * and has no setting for the address; this one comes first on the class path and takes its place.
 */
public final class GRPCServer extends AbstractIdleService {
  private final AuthHandlerManager accounts;
  private final Server endpoint;

  public GRPCServer(
      ControllerService controller, GRPCServerConfig config, RequestTracker requests) {
    // Not by name: the server's hosts file may give "localhost" to the segment store's address.
    NettyServerBuilder loopback =
        NettyServerBuilder.forAddress(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), config.getPort()));
    loopback.addService(service(controller, config, requests));
    loopback.intercept(RPCTracingHelpers.getServerInterceptor(requests));
    if (config.isTlsEnabled()) {
      loopback.useTransportSecurity(
          new File(config.getTlsCertFile()), new File(config.getTlsKeyFile()));
    }
    accounts = new AuthHandlerManager(config);
    if (config.isAuthorizationEnabled()) {
      GrpcAuthHelper.registerInterceptors(accounts.getHandlerMap(), loopback);
    }
    endpoint = loopback.build();
  }

  private static ControllerServiceImpl service(
      ControllerService controller, GRPCServerConfig config, RequestTracker requests) {
    return new ControllerServiceImpl(
        controller,
        new GrpcAuthHelper(
            config.isAuthorizationEnabled(),
            config.getTokenSigningKey(),
            config.getAccessTokenTTLInSeconds()),
        requests,
        config.isReplyWithStackTraceOnError(),
        config.isRGWritesWithReadPermEnabled());
  }

  public AuthHandlerManager getAuthHandlerManager() {
    return accounts;
  }

  @Override
  protected void startUp() throws IOException {
    endpoint.start();
  }

  @Override
  protected void shutDown() throws InterruptedException {
    endpoint.shutdownNow().awaitTermination();
  }
}
