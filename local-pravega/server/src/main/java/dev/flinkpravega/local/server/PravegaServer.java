package dev.flinkpravega.local.server;

import io.pravega.controller.server.ControllerServiceMain;
import io.pravega.controller.server.eventProcessor.impl.ControllerEventProcessorConfigImpl;
import io.pravega.controller.server.impl.ControllerServiceConfigImpl;
import io.pravega.controller.server.rpc.grpc.GRPCServerConfig;
import io.pravega.controller.server.rpc.grpc.impl.GRPCServerConfigImpl;
import io.pravega.controller.store.client.impl.StoreClientConfigImpl;
import io.pravega.controller.store.client.impl.ZKClientConfigImpl;
import io.pravega.controller.store.host.impl.HostMonitorConfigImpl;
import io.pravega.controller.timeout.TimeoutServiceConfig;
import io.pravega.controller.util.Config;
import io.pravega.segmentstore.server.host.ServiceStarter;
import io.pravega.segmentstore.server.host.stat.AutoScalerConfig;
import io.pravega.segmentstore.server.logs.DurableLogConfig;
import io.pravega.segmentstore.server.store.ServiceBuilderConfig;
import io.pravega.segmentstore.server.store.ServiceConfig;
import io.pravega.shared.metrics.MetricsConfig;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.server.NIOServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/**
 * ZooKeeper, a controller and a segment store in one process, or one part of a cluster, as the
 * {@code local.*} system properties say.
 *
 * <p>Pravega's own emulator wires the same parts, but fixes ZooKeeper's session timeout at 10 s, so
 * that it does not outlive a longer pause, and cannot publish a proxy's port for its controller.
 */
final class PravegaServer {
  private static final String CLUSTER = "local";
  private static final boolean ALONE = setting("role").equals("pravega");
  static final boolean LARGE = Boolean.getBoolean("local.large");
  static final int SESSION_TIMEOUT_MILLIS = ALONE ? (int) TimeUnit.HOURS.toMillis(12) : 10_000;
  private static final int CONTAINERS = ALONE ? 1 : 4;
  static final String LEDGERS = "/ledgers";
  private static final String[] TLS_VERSIONS = {"TLSv1.2", "TLSv1.3"};

  private final boolean secured = Boolean.getBoolean("local.secured");
  private final String certificate = secured ? setting("certificate") : "";
  private final String key = secured ? setting("key") : "";
  private final String tokenSigningKey = setting("signing.key");

  private PravegaServer() {}

  public static void main(String[] args) {
    Path directory = Path.of(setting("directory"));
    new Thread(PravegaServer::haltWithParent, "parent-watch").start();
    try {
      new PravegaServer().start(directory);
      Files.createFile(directory.resolve("started"));
    } catch (Exception | LinkageError e) {
      System.err.println("Pravega did not start: " + e);
      e.printStackTrace(System.err);
      Runtime.getRuntime().halt(1);
    }
  }

  private void start(Path directory) throws Exception {
    System.setProperty("zookeeper.forceSync", "no");
    System.setProperty("zookeeper.preAllocSize", "1024");
    if (ALONE) {
      String zooKeeper = startZooKeeper(directory.resolve("data").toFile(), 0);
      startSegmentStore(zooKeeper);
      startController(zooKeeper);
      return;
    }
    String zooKeeper = setting("zookeepers");
    switch (setting("role")) {
      case "zookeeper":
        if (LARGE) {
          ZooKeeperPeer.start(directory.resolve("data"));
        } else {
          startZooKeeper(directory.resolve("data").toFile(), port("own"));
        }
        break;
      case "bookie":
        onTerminate(LocalBookie.start(zooKeeper, directory)::shutdown);
        break;
      case "store":
        startSegmentStore(zooKeeper);
        break;
      default:
        startController(zooKeeper);
    }
  }

  private static void onTerminate(Runnable stop) {
    Runtime.getRuntime().addShutdownHook(new Thread(stop, "stop"));
  }

  /** Standard input is a pipe from the parent, which the system closes however the parent ends. */
  private static void haltWithParent() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      System.err.println("Lost the pipe from the parent: " + e);
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }

  private static String startZooKeeper(File data, int port)
      throws IOException, InterruptedException {
    ZooKeeperServer server = new ZooKeeperServer(data, data, 1000);
    server.setMaxSessionTimeout(SESSION_TIMEOUT_MILLIS);
    NIOServerCnxnFactory connections = new NIOServerCnxnFactory();
    connections.configure(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 100);
    connections.startup(server);
    return "127.0.0.1:" + connections.getLocalPort();
  }

  private void startSegmentStore(String zooKeeper) throws Exception {
    String controller = (secured ? "tls" : "tcp") + "://" + setting("controllers");
    ServiceBuilderConfig config =
        ServiceBuilderConfig.builder()
            .include(
                ServiceConfig.builder()
                    .with(ServiceConfig.CLUSTER_NAME, CLUSTER)
                    .with(ServiceConfig.CONTAINER_COUNT, CONTAINERS)
                    .with(ServiceConfig.THREAD_POOL_SIZE, 20)
                    .with(ServiceConfig.STORAGE_THREAD_POOL_SIZE, 8)
                    .with(ServiceConfig.ZK_URL, zooKeeper)
                    .with(ServiceConfig.ZK_SESSION_TIMEOUT_MS, SESSION_TIMEOUT_MILLIS)
                    .with(ServiceConfig.LISTENING_IP_ADDRESS, setting("store.address"))
                    .with(ServiceConfig.LISTENING_PORT, port("store"))
                    .with(ServiceConfig.PUBLISHED_IP_ADDRESS, "localhost")
                    .with(ServiceConfig.PUBLISHED_PORT, port("store"))
                    .with(ServiceConfig.REST_LISTENING_ENABLE, false)
                    // Under TLS these must be set, though nothing reads them without the REST
                    // server.
                    .with(ServiceConfig.REST_KEYSTORE_FILE, "unused")
                    .with(ServiceConfig.REST_KEYSTORE_PASSWORD_FILE, "unused")
                    .with(ServiceConfig.ENABLE_TLS, secured)
                    .with(ServiceConfig.CERT_FILE, certificate)
                    .with(ServiceConfig.KEY_FILE, key)
                    .with(ServiceConfig.CACHE_POLICY_MAX_TIME, 60)
                    .with(ServiceConfig.CACHE_POLICY_MAX_SIZE, Long.valueOf(setting("cache.bytes")))
                    .with(ServiceConfig.STORAGE_IMPLEMENTATION, MemoryStorage.NAME))
            .include(
                DurableLogConfig.builder()
                    .with(DurableLogConfig.CHECKPOINT_COMMIT_COUNT, 100)
                    .with(DurableLogConfig.CHECKPOINT_MIN_COMMIT_COUNT, 100)
                    .with(DurableLogConfig.CHECKPOINT_TOTAL_COMMIT_LENGTH, 100L << 20))
            .include(
                AutoScalerConfig.builder()
                    .with(AutoScalerConfig.CONTROLLER_URI, controller)
                    .with(AutoScalerConfig.TOKEN_SIGNING_KEY, tokenSigningKey)
                    .with(AutoScalerConfig.AUTH_ENABLED, secured)
                    .with(AutoScalerConfig.TLS_ENABLED, secured)
                    .with(AutoScalerConfig.TLS_CERT_FILE, certificate)
                    .with(AutoScalerConfig.VALIDATE_HOSTNAME, false))
            .include(MetricsConfig.builder().with(MetricsConfig.ENABLE_STATISTICS, false))
            .include(ALONE ? new Properties() : durable(zooKeeper))
            .include(System.getProperties())
            .build();
    ServiceStarter store = new ServiceStarter(config);
    store.start();
    onTerminate(store::shutdown);
  }

  private static Properties durable(String zooKeeper) {
    Properties settings = new Properties();
    settings.setProperty("pravegaservice.dataLog.impl.name", "BOOKKEEPER");
    settings.setProperty("pravegaservice.storage.impl.name", "FILESYSTEM");
    settings.setProperty("filesystem.root", setting("storage"));
    settings.setProperty("bookkeeper.zk.connect.uri", zooKeeper);
    settings.setProperty("bookkeeper.ledger.path", LEDGERS);
    // Of three bookies, the third can then take the place of one that fails.
    for (String size : List.of("ensemble.size", "write.quorum.size", "ack.quorum.size")) {
      settings.setProperty("bookkeeper." + size, LARGE ? "2" : "1");
    }
    return settings;
  }

  private void startController(String zooKeeper) {
    ControllerServiceMain controller =
        new ControllerServiceMain(
            ControllerServiceConfigImpl.builder()
                .threadPoolSize(Math.max(4, Runtime.getRuntime().availableProcessors()))
                .storeClientConfig(
                    StoreClientConfigImpl.withPravegaTablesClient(
                        ZKClientConfigImpl.builder()
                            .connectionString(zooKeeper)
                            .namespace("pravega/" + CLUSTER)
                            .initialSleepInterval(2000)
                            .maxRetries(ALONE ? 1 : 5)
                            .sessionTimeoutMs(SESSION_TIMEOUT_MILLIS)
                            .build()))
                .hostMonitorConfig(
                    HostMonitorConfigImpl.builder()
                        .hostMonitorEnabled(true)
                        .containerCount(CONTAINERS)
                        .hostMonitorMinRebalanceInterval(1)
                        .build())
                // Lets clients discover the controller, as the pravega:// scheme does.
                .controllerClusterListenerEnabled(true)
                .timeoutServiceConfig(
                    TimeoutServiceConfig.builder().maxLeaseValue(Config.MAX_LEASE_VALUE).build())
                .eventProcessorConfig(Optional.of(ControllerEventProcessorConfigImpl.withDefault()))
                .grpcServerConfig(Optional.of(grpcConfig()))
                .restServerConfig(Optional.empty())
                .build());
    controller.startAsync().awaitRunning();
    controller.awaitServiceStarting().awaitRunning();
    onTerminate(() -> controller.stopAsync().awaitTerminated());
  }

  private GRPCServerConfig grpcConfig() {
    return GRPCServerConfigImpl.builder()
        .port(port("controller"))
        .publishedRPCHost("localhost")
        .publishedRPCPort(port("controller.published"))
        .authorizationEnabled(secured)
        .userPasswordFile(secured ? setting("accounts") : "")
        .isRGWritesWithReadPermEnabled(true)
        .tlsEnabled(secured)
        .tlsProtocolVersion(TLS_VERSIONS)
        .tlsTrustStore(certificate)
        .tlsCertFile(certificate)
        .tlsKeyFile(key)
        .tokenSigningKey(tokenSigningKey)
        .accessTokenTTLInSeconds(600)
        .build();
  }

  static int port(String name) {
    return Integer.parseInt(setting(name + ".port"));
  }

  static String setting(String name) {
    return Objects.requireNonNull(System.getProperty("local." + name), "local." + name);
  }
}
