package dev.flinkpravega.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pravega.client.ClientConfig;
import io.pravega.shared.security.auth.DefaultCredentials;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.JarURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A real Pravega server in child processes, which end when it is closed or this JVM ends, however
 * it ends. By default it is one process that keeps everything in its heap. It listens on loopback
 * only.
 */
public final class LocalPravega implements AutoCloseable {
  private static final int START_ATTEMPTS = 3;
  private static @Nullable LocalPravega shared;

  private final ScratchDirectory scratch = new ScratchDirectory("local-pravega");
  private final @Nullable Security security;
  private final @Nullable FaultProxy proxy;
  private final @Nullable Cluster cluster;
  private final Endpoints endpoints;
  private final List<Node> nodes;

  private LocalPravega(Builder settings) throws IOException {
    security = settings.secured ? Security.generate(scratch.path()) : null;
    proxy = settings.behindProxy ? new FaultProxy() : null;
    endpoints = new Endpoints(settings.cluster ? Cluster.SIZE : 1, settings.port, proxy);
    ServerCommands commands =
        new ServerCommands(
            scratch.path(), endpoints, settings.large, security, settings.allJvmOptions());
    InnerLinks links = settings.large ? new InnerLinks(endpoints) : null;
    cluster = settings.cluster ? new Cluster(commands, endpoints, links) : null;
    nodes =
        cluster != null
            ? cluster.nodes()
            : List.of(commands.node("pravega", 0, settings.heapMegabytes, List.of()));
  }

  public static Builder builder() {
    return new Builder();
  }

  /**
   * One server for this JVM, started at the first call. Do not close or pause it. It is quick to
   * compact key-value tables, for {@link Compaction}.
   */
  public static synchronized LocalPravega shared() {
    if (shared == null) {
      shared = builder().property("tables.compaction.frequency.millis", "200").start();
    }
    return shared;
  }

  /** Runs a server until interrupted. The argument is the controller's port, by default 9090. */
  public static void main(String[] args) throws InterruptedException {
    int port = args.length > 0 ? Integer.parseInt(args[0]) : 9090;
    try (LocalPravega pravega = builder().port(port).optimizingCompiler().start()) {
      System.out.println("Pravega is at " + pravega.controllerUri() + ". Ctrl-C stops it.");
      Thread.currentThread().join();
    }
  }

  /** Where clients connect: through the proxy if there is one, and with TLS if secured. */
  public URI controllerUri() {
    return uri(endpoints.publishedControllers);
  }

  /** Settings for a Pravega client of {@link #controllerUri}, as the administrator if secured. */
  public ClientConfig clientConfig() {
    return clientConfig(endpoints.publishedControllers).build();
  }

  /** The proxy in front of a server that was built {@link Builder#behindProxy}. */
  public FaultProxy proxy() {
    return Objects.requireNonNull(proxy, "This server was not built with behindProxy()");
  }

  /** The processes of a server that was built as a {@link Builder#cluster}. */
  public Cluster cluster() {
    return Objects.requireNonNull(cluster, "This server was not built with cluster()");
  }

  /** The certificate and accounts of a server that was built {@link Builder#secured}. */
  public Security security() {
    return Objects.requireNonNull(security, "This server was not built with secured()");
  }

  /**
   * Freezes the whole server. As one process, it keeps data, connections and sessions for hours.
   * The clock runs on, so transactions whose lease passes are aborted soon after {@link #resume}.
   */
  public void pause() {
    nodes.forEach(Node::pause);
  }

  public void resume() {
    nodes.forEach(Node::resume);
  }

  /** Of the one process, or of a cluster's last controller. */
  public long pid() {
    return nodes.get(nodes.size() - 1).pid();
  }

  /** The server's warnings and errors so far. */
  public String log() {
    return nodes.stream().map(node -> node + ":\n" + node.log()).collect(Collectors.joining("\n"));
  }

  @Override
  public void close() {
    if (proxy != null) {
      proxy.close();
    }
    nodes.forEach(Node::kill);
    if (cluster != null && cluster.isLarge()) {
      cluster.innerProxy().close();
    }
    scratch.close();
  }

  /** Like {@link #clientConfig}, for a client that goes round the proxy. */
  ClientConfig directClientConfig() {
    return clientConfig(endpoints.controllers).validateHostName(false).build();
  }

  // ClientConfig.toBuilder() is no help here: it turns TLS off.
  ClientConfig.ClientConfigBuilder clientConfig(List<Integer> ports) {
    ClientConfig.ClientConfigBuilder config = ClientConfig.builder().controllerURI(uri(ports));
    if (security != null) {
      config.trustStore(security.certificate().toString());
      config.credentials(new DefaultCredentials(security.adminPassword(), "admin"));
    }
    return config;
  }

  boolean isCluster() {
    return cluster != null;
  }

  InetSocketAddress directController(int index) {
    return new InetSocketAddress(
        InetAddress.getLoopbackAddress(), endpoints.controllers.get(index));
  }

  String directStoreHost() {
    return endpoints.storeAddress.getHostAddress();
  }

  /** The index of the segment store that publishes this port. */
  int storeAt(int port) {
    return endpoints.stores.indexOf(port);
  }

  private URI uri(List<Integer> ports) {
    return URI.create(
        (security == null ? "tcp://" : "tls://") + Endpoints.authority("localhost", ports));
  }

  /** A child's class path: the module that holds this list of jars, and then those jars. */
  static String classPath(String listName) throws IOException {
    URL list = Objects.requireNonNull(LocalPravega.class.getResource(listName), listName);
    try (InputStream jars = list.openStream()) {
      URI launcher =
          list.getProtocol().equals("jar")
              ? ((JarURLConnection) list.openConnection()).getJarFileURL().toURI()
              : new URI(list.toString().replace(listName, "/"));
      return Path.of(launcher) + File.pathSeparator + new String(jars.readAllBytes(), UTF_8).trim();
    } catch (URISyntaxException e) {
      throw new IOException(e);
    }
  }

  private void awaitStart() {
    try {
      if (cluster != null) {
        cluster.start();
      } else {
        nodes.forEach(Node::start);
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Settings of a server. The defaults suit tests. */
  public static final class Builder {
    private final List<String> properties = new ArrayList<>();
    private int port;
    private int heapMegabytes = 2048;
    private int cacheMegabytes = 256;
    private boolean optimizingCompiler;
    private boolean behindProxy;
    private boolean secured;
    private boolean cluster;
    private boolean large;

    private Builder() {}

    /** The port of {@link LocalPravega#controllerUri}; by default a free one. */
    public Builder port(int port) {
      this.port = port;
      return this;
    }

    /**
     * One process holds all data in its heap: allow about three times what will be written. Default
     * 2048.
     */
    public Builder heapMegabytes(int megabytes) {
      heapMegabytes = megabytes;
      return this;
    }

    /** The segment store's read cache, outside the heap. Default 256. */
    public Builder cacheMegabytes(int megabytes) {
      cacheMegabytes = megabytes;
      return this;
    }

    /** Turns on the JVM's C2 compiler: more CPU at first, and full speed later. */
    public Builder optimizingCompiler() {
      optimizingCompiler = true;
      return this;
    }

    /** Six processes that keep their data in files; see {@link LocalPravega#cluster}. */
    public Builder cluster() {
      cluster = true;
      return this;
    }

    /**
     * A cluster with three ZooKeeper servers and three bookies, two of which get each write. It is
     * {@link #behindProxy}, and has an {@link Cluster#innerProxy} too. Linux only.
     */
    public Builder largeCluster() {
      large = true;
      return cluster().behindProxy();
    }

    /** Makes clients reach controller and segment store through {@link LocalPravega#proxy}. */
    public Builder behindProxy() {
      behindProxy = true;
      return this;
    }

    /** Turns on TLS and passwords; see {@link LocalPravega#security}. */
    public Builder secured() {
      secured = true;
      return this;
    }

    /** Any Pravega setting, such as {@code controller.retention.frequency.minutes}. */
    public Builder property(String key, String value) {
      properties.add("-D" + key + "=" + value);
      return this;
    }

    /** Options for the server's JVM, which override those given by default. */
    public Builder jvmOptions(String... options) {
      properties.addAll(List.of(options));
      return this;
    }

    private List<String> allJvmOptions() {
      List<String> options = new ArrayList<>();
      options.add("-XX:MaxDirectMemorySize=" + (cacheMegabytes + 1024) + "m");
      options.add("-Dlocal.cache.bytes=" + ((long) cacheMegabytes << 20));
      options.addAll(
          optimizingCompiler
              ? List.of("-XX:+UseParallelGC")
              : List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
      options.addAll(properties);
      return options;
    }

    /** Returns once the server takes requests. */
    public LocalPravega start() {
      for (int attempt = 1; ; attempt++) {
        try {
          LocalPravega pravega = new LocalPravega(this);
          pravega.awaitStart();
          return pravega;
        } catch (IOException e) {
          throw new UncheckedIOException("Could not start Pravega", e);
        } catch (IllegalStateException e) {
          // Another program can take a free port before the server binds it.
          boolean portTaken = String.valueOf(e.getMessage()).contains("Address already in use");
          if (!portTaken || port != 0 || attempt == START_ATTEMPTS) {
            throw e;
          }
        }
      }
    }
  }
}
