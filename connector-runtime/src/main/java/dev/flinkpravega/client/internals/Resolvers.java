package dev.flinkpravega.client.internals;

import dev.flinkpravega.client.UnrecoverableException;
import io.grpc.ManagedChannel;
import io.grpc.NameResolver;
import io.grpc.stub.AbstractStub;
import io.pravega.client.control.impl.ControllerImpl;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.net.URI;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Wraps Pravega's resolvers, which turn a controller URI into addresses. For {@code pravega://}
 * they open a second channel to discover the controllers, and never close it. These wrappers do.
 */
@Internal
public final class Resolvers extends NameResolver.Factory {
  private final NameResolver.Factory pravega;

  /**
   * Also detects a Pravega client from another jar: its gRPC is not relocated, so the cast fails.
   */
  public Resolvers(ScheduledExecutorService executor) {
    try {
      Constructor<?> constructor =
          Class.forName(ControllerImpl.class.getPackageName() + ".ControllerResolverFactory")
              .getDeclaredConstructor(ScheduledExecutorService.class);
      constructor.setAccessible(true);
      pravega = (NameResolver.Factory) constructor.newInstance(executor);
    } catch (ReflectiveOperationException | ClassCastException e) {
      throw new UnrecoverableException(
          "Another pravega-client comes before the connector's jar on the class path. Put the"
              + " connector first, or leave that client out: the connector's jar holds one.",
          e);
    }
  }

  @Override
  public String getDefaultScheme() {
    return pravega.getDefaultScheme();
  }

  @Override
  public @Nullable NameResolver newNameResolver(URI target, NameResolver.Args arguments) {
    NameResolver resolver = pravega.newNameResolver(target, arguments);
    ManagedChannel discovery = resolver == null ? null : discoveryOf(resolver);
    return resolver == null || discovery == null ? resolver : new Closing(resolver, discovery);
  }

  private static @Nullable ManagedChannel discoveryOf(NameResolver resolver) {
    try {
      Field client = resolver.getClass().getDeclaredField("client");
      client.setAccessible(true);
      AbstractStub<?> stub = (AbstractStub<?>) client.get(resolver);
      return stub == null ? null : (ManagedChannel) stub.getChannel();
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(
          "This is not the pravega-client that the jar ships. Remove any other from "
              + "the class path.",
          e);
    }
  }

  private static final class Closing extends NameResolver {
    private final NameResolver resolver;
    private final ManagedChannel discovery;

    Closing(NameResolver resolver, ManagedChannel discovery) {
      this.resolver = resolver;
      this.discovery = discovery;
    }

    @Override
    public String getServiceAuthority() {
      return resolver.getServiceAuthority();
    }

    @Override
    public void start(Listener2 listener) {
      resolver.start(listener);
    }

    @Override
    public void refresh() {
      resolver.refresh();
    }

    @Override
    public void shutdown() {
      try {
        resolver.shutdown();
      } finally {
        discovery.shutdownNow();
      }
    }
  }
}
