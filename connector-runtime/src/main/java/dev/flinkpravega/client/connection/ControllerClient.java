package dev.flinkpravega.client.connection;

import dev.flinkpravega.client.internals.Resolvers;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ClientStreamTracer;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.nio.NioEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioSocketChannel;
import io.pravega.client.ClientConfig;
import io.pravega.client.control.impl.ControllerImpl;
import io.pravega.client.control.impl.ControllerImplConfig;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.stream.impl.StreamSegments;
import io.pravega.shared.protocol.netty.PravegaNodeUri;
import io.pravega.shared.security.auth.AccessOperation;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * The Pravega client's channel to the controller, with its own event loop. gRPC shuts its shared
 * event loop down a second after the last use, when Flink may already have closed the job's class
 * loader.
 */
final class ControllerClient extends ControllerImpl {
  private static final long SHUTDOWN_MILLIS = 1000;
  // A controller waits minutes for a frozen segment store, but a new call reaches the store that
  // has taken over.
  private static final long LONGEST_CALL_MILLIS = 20_000;
  // A call without an answer triggers a ping. A controller that does not answer the ping gets no
  // more calls.
  private static final long PING_AFTER_SECONDS = 10;
  private static final long PING_ANSWER_SECONDS = 5;

  private final EventLoopGroup loop;
  private final Contact contact;
  private final PendingFutures pending = new PendingFutures();

  private ControllerClient(
      ManagedChannelBuilder<?> channel,
      ControllerImplConfig config,
      ScheduledExecutorService executor,
      EventLoopGroup loop,
      Contact contact) {
    super(channel.intercept(contact), config, executor, null);
    this.contact = contact;
    this.loop = loop;
  }

  @SuppressWarnings("deprecation") // Pravega's resolver exists only as a factory.
  static ControllerClient open(
      ClientConfig client, Duration timeout, ScheduledExecutorService executor) {
    // The client retries only a few times, so that a refusal shows at once. PravegaConnection does
    // the remaining retries.
    ControllerImplConfig config =
        ControllerImplConfig.builder()
            .clientConfig(client)
            .initialBackoffMillis(20)
            .backoffMultiple(5)
            .retryAttempts(3)
            .timeoutMillis(Math.min(timeout.toMillis(), LONGEST_CALL_MILLIS))
            .build();
    Resolvers resolvers = new Resolvers(executor);
    EventLoopGroup loop = new NioEventLoopGroup(1, PravegaConnection.threads("pravega-grpc"));
    try {
      return new ControllerClient(
          NettyChannelBuilder.forTarget(client.getControllerURI().toString())
              .nameResolverFactory(resolvers)
              .defaultLoadBalancingPolicy("round_robin")
              .eventLoopGroup(loop)
              .channelType(NioSocketChannel.class)
              .keepAliveTime(PING_AFTER_SECONDS, TimeUnit.SECONDS)
              .keepAliveTimeout(PING_ANSWER_SECONDS, TimeUnit.SECONDS)
              .directExecutor()
              .offloadExecutor(executor),
          config,
          executor,
          loop,
          new Contact());
    } catch (RuntimeException e) {
      shutDown(loop);
      throw e;
    }
  }

  /** Whether a call has ever gone out to a controller. */
  boolean wasReached() {
    return contact.made;
  }

  /**
   * Asks the controller each time that a segment is opened. The client would cache the answer for
   * 20 s, even a failure or a dead store, and so prolong every short outage.
   */
  @Override
  public CompletableFuture<PravegaNodeUri> getEndpointForSegment(String segment) {
    return pending.track(getPravegaNodeUri(Segment.fromScopedName(segment)));
  }

  @Override
  public CompletableFuture<String> getOrRefreshDelegationTokenFor(
      String scope, String stream, AccessOperation operation) {
    return pending.track(super.getOrRefreshDelegationTokenFor(scope, stream, operation));
  }

  @Override
  public CompletableFuture<StreamSegments> getCurrentSegments(String scope, String stream) {
    return pending.track(super.getCurrentSegments(scope, stream));
  }

  @Override
  public void close() {
    pending.failAll();
    super.close();
    shutDown(loop);
  }

  private static void shutDown(EventLoopGroup loop) {
    loop.shutdownGracefully(0, SHUTDOWN_MILLIS, TimeUnit.MILLISECONDS)
        .awaitUninterruptibly(2 * SHUTDOWN_MILLIS);
  }

  private static final class Contact extends ClientStreamTracer.Factory
      implements ClientInterceptor {
    private volatile boolean made;

    @Override
    public <Q, A> ClientCall<Q, A> interceptCall(
        MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
      return next.newCall(method, made ? options : options.withStreamTracerFactory(this));
    }

    @Override
    public ClientStreamTracer newClientStreamTracer(
        ClientStreamTracer.StreamInfo stream, Metadata headers) {
      return new ClientStreamTracer() {
        @Override
        public void outboundHeaders() {
          made = true;
        }
      };
    }
  }
}
