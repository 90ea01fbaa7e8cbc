package dev.flinkpravega.local.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import javax.security.sasl.SaslException;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.zookeeper.server.admin.AdminServer;
import org.apache.zookeeper.server.quorum.MultipleAddresses;
import org.apache.zookeeper.server.quorum.QuorumCnxManager;
import org.apache.zookeeper.server.quorum.QuorumPeer;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;
import org.apache.zookeeper.server.quorum.auth.NullQuorumAuthLearner;
import org.apache.zookeeper.server.quorum.auth.NullQuorumAuthServer;

/** One of several ZooKeeper servers, which reaches the others only through their proxy. */
final class ZooKeeperPeer extends QuorumPeer {
  private static final int TICK_MILLIS = 1000;
  private static final int SYNC_TICKS = 4;
  private static final int CONNECTING_THREADS = 20;

  private ZooKeeperPeer() throws SaslException {}

  /** Returns once it is part of a majority. The parent process ends it if that takes too long. */
  static void start(Path data) throws Exception {
    System.setProperty("zookeeper.admin.enableServer", "false");
    QuorumPeerConfig config = new QuorumPeerConfig();
    config.parseProperties(settings(data));
    ZooKeeperPeer peer = new ZooKeeperPeer();
    new Thread(() -> peer.runAs(config), "peer").start();
    while (!peer.serves()) {
      Thread.sleep(50);
    }
  }

  private static Properties settings(Path data) throws IOException {
    int own = Integer.parseInt(PravegaServer.setting("index"));
    String address = PravegaServer.setting("store.address");
    Files.writeString(Files.createDirectories(data).resolve("myid"), Integer.toString(own + 1));
    Properties settings = new Properties();
    settings.setProperty("dataDir", data.toString());
    settings.setProperty("clientPortAddress", address);
    settings.setProperty("clientPort", PravegaServer.setting("own.port"));
    settings.setProperty("maxClientCnxns", "0");
    settings.setProperty("tickTime", Integer.toString(TICK_MILLIS));
    settings.setProperty("syncLimit", Integer.toString(SYNC_TICKS));
    settings.setProperty("initLimit", Integer.toString(2 * SYNC_TICKS));
    settings.setProperty(
        "maxSessionTimeout", Integer.toString(PravegaServer.SESSION_TIMEOUT_MILLIS));
    String[] quorum = PravegaServer.setting("quorum.ports").split(",", -1);
    String[] election = PravegaServer.setting("election.ports").split(",", -1);
    for (int i = 0; i < quorum.length; i++) {
      settings.setProperty(
          "server." + (i + 1),
          String.join(":", i == own ? address : "127.0.0.1", quorum[i], election[i]));
    }
    return settings;
  }

  private void runAs(QuorumPeerConfig config) {
    try {
      new QuorumPeerMain() {
        @Override
        protected QuorumPeer getQuorumPeer() {
          return ZooKeeperPeer.this;
        }
      }.runFromConfig(config);
    } catch (IOException | AdminServer.AdminServerException | RuntimeException e) {
      e.printStackTrace(System.err);
    } finally {
      Runtime.getRuntime().halt(1);
    }
  }

  private boolean serves() {
    ZooKeeperServer server = getActiveServer();
    return server != null && server.isRunning();
  }

  /** ZooKeeper would call a server back at the address on which that says it listens. */
  @Override
  public QuorumCnxManager createCnxnManager() {
    Map<Long, QuorumServer> servers = getView();
    return new QuorumCnxManager(
        this,
        getId(),
        servers,
        new NullQuorumAuthServer(),
        new NullQuorumAuthLearner(),
        TICK_MILLIS * SYNC_TICKS,
        false,
        CONNECTING_THREADS,
        false) {
      @Override
      public void initiateConnection(MultipleAddresses announced, Long server) {
        super.initiateConnection(Objects.requireNonNull(servers.get(server)).electionAddr, server);
      }
    };
  }
}
