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
import java.net.ServerSocket;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A real Pravega server in a child process, which ends when it is closed or this JVM ends, however
 * it ends. Everything written is kept in that process's heap. It listens on loopback only.
 */
public final class LocalPravega implements AutoCloseable {
  private static final String SERVER_CLASS = "dev.flinkpravega.local.server.PravegaServer";
  private static final String SERVER_JARS = "/dev/flinkpravega/local/server/classpath.txt";
  private static final int START_ATTEMPTS = 3;
  private static @Nullable LocalPravega shared;

  private final ScratchDirectory scratch = new ScratchDirectory("local-pravega");
  private final Path directory = scratch.path();
  private final @Nullable Security security;
  private final @Nullable FaultProxy proxy;
  private final int controllerPort;
  private final int publishedControllerPort;
  private final InetSocketAddress store;
  private final ChildProcess process;

  private LocalPravega(Builder settings) throws IOException {
    security = settings.secured ? Security.generate(directory) : null;
    proxy = settings.behindProxy ? new FaultProxy() : null;
    if (proxy == null) {
      controllerPort = settings.port == 0 ? ChildProcess.freePort() : settings.port;
      publishedControllerPort = controllerPort;
      store = new InetSocketAddress(InetAddress.getLoopbackAddress(), ChildProcess.freePort());
    } else {
      controllerPort = ChildProcess.freePort();
      publishedControllerPort =
          proxy.forward(
              settings.port,
              new InetSocketAddress(InetAddress.getLoopbackAddress(), controllerPort));
      store = new InetSocketAddress(secondLoopbackAddress(), ChildProcess.freePort());
      proxy.forward(store.getPort(), store);
    }
    process = ChildProcess.start("Pravega", command(settings), directory.resolve("server.log"));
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
    return uri(publishedControllerPort);
  }

  /** Settings for a Pravega client of {@link #controllerUri}, as the administrator if secured. */
  public ClientConfig clientConfig() {
    return clientConfig(publishedControllerPort).build();
  }

  /** The proxy in front of a server that was built {@link Builder#behindProxy}. */
  public FaultProxy proxy() {
    return Objects.requireNonNull(proxy, "This server was not built with behindProxy()");
  }

  /** The certificate and accounts of a server that was built {@link Builder#secured}. */
  public Security security() {
    return Objects.requireNonNull(security, "This server was not built with secured()");
  }

  /**
   * Freezes the whole server. Data, connections and ZooKeeper sessions survive a pause of hours.
   * The clock runs on, so transactions whose lease passes are aborted soon after {@link #resume}.
   */
  public void pause() {
    process.pause();
  }

  public void resume() {
    process.resume();
  }

  public long pid() {
    return process.pid();
  }

  /** The server's warnings and errors so far. */
  public String log() {
    return process.log();
  }

  @Override
  public void close() {
    if (proxy != null) {
      proxy.close();
    }
    process.close();
    scratch.close();
  }

  /** Like {@link #clientConfig}, for a client that goes round the proxy. */
  ClientConfig directClientConfig() {
    return clientConfig(controllerPort).validateHostName(false).build();
  }

  // ClientConfig.toBuilder() is no help here: it turns TLS off.
  ClientConfig.ClientConfigBuilder clientConfig(int port) {
    ClientConfig.ClientConfigBuilder config = ClientConfig.builder().controllerURI(uri(port));
    if (security != null) {
      config.trustStore(security.certificate().toString());
      config.credentials(new DefaultCredentials(security.adminPassword(), "admin"));
    }
    return config;
  }

  InetSocketAddress directStoreAddress() {
    return store;
  }

  private URI uri(int port) {
    return URI.create((security == null ? "tcp" : "tls") + "://localhost:" + port);
  }

  private ProcessBuilder command(Builder settings) throws IOException {
    // The store publishes "localhost". To clients that is where the proxy listens; the server reads
    // this file instead and reaches its store directly, so faults spare its internal traffic.
    String storeAddress = store.getAddress().getHostAddress();
    Path hosts = directory.resolve("hosts");
    String machine = InetAddress.getLoopbackAddress().getHostAddress() + " " + machineName();
    Files.write(hosts, List.of(storeAddress + " localhost", machine));

    List<String> command = new ArrayList<>();
    command.add(ChildProcess.jdkProgram("java"));
    command.add("-Xmx" + settings.heapMegabytes + "m");
    command.add("-XX:MaxDirectMemorySize=" + (settings.cacheMegabytes + 1024) + "m");
    command.addAll(List.of("-Xms256m", "-XX:+ExitOnOutOfMemoryError", "-XX:-UsePerfData"));
    command.addAll(
        settings.optimizingCompiler
            ? List.of("-XX:+UseParallelGC")
            : List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
    command.add("-Djdk.net.hosts.file=" + hosts);
    command.add("-Dlogback.configurationFile=local-pravega-logback.xml");
    command.add("-Dlocal.directory=" + directory);
    command.add("-Dlocal.controller.port=" + controllerPort);
    command.add("-Dlocal.controller.published.port=" + publishedControllerPort);
    command.add("-Dlocal.store.address=" + storeAddress);
    command.add("-Dlocal.store.port=" + store.getPort());
    command.add("-Dlocal.cache.bytes=" + ((long) settings.cacheMegabytes << 20));
    if (security != null) {
      command.add("-Dlocal.secured=true");
      command.add("-Dlocal.certificate=" + security.certificate());
      command.add("-Dlocal.key=" + security.key());
      command.add("-Dlocal.accounts=" + security.accounts());
      command.add("-Dpravega.client.auth.method=Basic");
      command.add("-Dpravega.client.auth.token=" + security.adminToken());
    }
    command.addAll(settings.properties);
    command.addAll(List.of("-cp", classPath(SERVER_JARS), SERVER_CLASS));
    return new ProcessBuilder(command).directory(directory.toFile());
  }

  private static String machineName() {
    try {
      return InetAddress.getLocalHost().getHostName();
    } catch (IOException e) {
      // The message starts with the name that did not resolve.
      return String.valueOf(e.getMessage()).split(":", 2)[0];
    }
  }

  /** Linux has all of 127.0.0.0/8; other systems have ::1. */
  private static InetAddress secondLoopbackAddress() throws IOException {
    try (ServerSocket probe =
        new ServerSocket(0, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 2}))) {
      return probe.getInetAddress();
    } catch (IOException e) {
      return InetAddress.getAllByName("::1")[0];
    }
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
      Path started = directory.resolve("started");
      process.await("start", Duration.ofMinutes(2), () -> Files.exists(started));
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

    private Builder() {}

    /** The port of {@link LocalPravega#controllerUri}; by default a free one. */
    public Builder port(int port) {
      this.port = port;
      return this;
    }

    /** The heap holds all data: allow about three times what will be written. Default 2048. */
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
