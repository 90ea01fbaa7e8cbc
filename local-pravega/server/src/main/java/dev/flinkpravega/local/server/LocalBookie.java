package dev.flinkpravega.local.server;

import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.apache.bookkeeper.bookie.Bookie;
import org.apache.bookkeeper.bookie.BookieException;
import org.apache.bookkeeper.bookie.Cookie;
import org.apache.bookkeeper.client.BookKeeperAdmin;
import org.apache.bookkeeper.conf.ClientConfiguration;
import org.apache.bookkeeper.conf.ServerConfiguration;
import org.apache.bookkeeper.meta.MetadataDrivers;
import org.apache.bookkeeper.net.BookieId;
import org.apache.bookkeeper.proto.BookieServer;
import org.apache.bookkeeper.versioning.Version;

/** Starts a bookie, and replaces one whose disk was lost. */
final class LocalBookie {
  private LocalBookie() {}

  static BookieServer start(String zooKeepers, Path directory) throws Exception {
    ServerConfiguration config = new ServerConfiguration();
    config.setMetadataServiceUri(
        "zk+hierarchical://" + zooKeepers.replace(',', ';') + PravegaServer.LEDGERS);
    config.setAllowLoopback(true);
    // In a large cluster the name leads the stores to a proxy.
    config.setAdvertisedAddress(PravegaServer.LARGE ? "localhost" : "127.0.0.1");
    config.setListeningInterface(
        NetworkInterface.getByInetAddress(InetAddress.getLoopbackAddress()).getName());
    config.setBookiePort(PravegaServer.port("own"));
    config.setJournalDirName(directory.resolve("journal").toString());
    config.setLedgerDirNames(new String[] {directory.resolve("ledgers").toString()});
    // What a killed process has written is safe in the system's cache.
    config.setJournalSyncData(Boolean.getBoolean("local.journal.sync"));
    config.setJournalFlushWhenQueueEmpty(true);
    config.setJournalRemovePagesFromCache(false);
    config.setZkTimeout(PravegaServer.SESSION_TIMEOUT_MILLIS);
    Path newDisk = directory.resolve("new-disk");
    if (Files.exists(newDisk)) {
      replace(config);
      Files.delete(newDisk);
    } else if (!Files.exists(directory.resolve("journal"))) {
      format(config);
    }
    BookieServer bookie = new BookieServer(config);
    bookie.start();
    return bookie;
  }

  /** The first bookie to come does it. */
  private static void format(ServerConfiguration config) throws Exception {
    try {
      BookKeeperAdmin.initNewCluster(config);
    } catch (Exception e) {
      // It is done in one step, so either another bookie has done it or this fails again.
      BookKeeperAdmin.initNewCluster(config);
    }
  }

  /** What an operator does with {@code bookkeeper shell recover -deleteCookie}. */
  private static void replace(ServerConfiguration config) throws Exception {
    BookieId lost = Bookie.getBookieId(config);
    BookKeeperAdmin admin = new BookKeeperAdmin(new ClientConfiguration(config));
    try {
      int ledgers = admin.getLedgersContainBookies(Set.of(lost)).size();
      admin.recoverBookieData(Set.of(lost));
      System.out.println("Ledgers copied from other bookies: " + ledgers);
    } finally {
      admin.close();
    }
    MetadataDrivers.runFunctionWithRegistrationManager(
        config,
        registry -> {
          try {
            Version version = Cookie.readFromRegistrationManager(registry, lost).getVersion();
            registry.removeCookie(lost, version);
            return version;
          } catch (BookieException e) {
            throw new IllegalStateException("Could not remove the cookie of " + lost, e);
          }
        });
  }
}
