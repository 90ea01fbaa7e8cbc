package dev.flinkpravega.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The processes of a server that was built as a {@link LocalPravega.Builder#cluster} or a {@link
 * LocalPravega.Builder#largeCluster}. Events are in BookKeeper and in files, so they outlast any of
 * the processes.
 *
 * <p>ZooKeeper gives up on a silent process after Pravega's default of 10 s. A segment store that
 * was frozen for longer has to be killed and started again.
 */
public final class Cluster {
  /** How many segment stores there are, and how many controllers. */
  static final int SIZE = 2;

  private static final int REPLICAS = 3;
  private static final int STATUS_MILLIS = 2000;
  private static final int BUSY_MILLIS = 2000;

  private final List<Node> zooKeepers;
  private final List<Node> bookies;
  private final List<Node> stores;
  private final List<Node> controllers;
  private final List<Integer> zooKeeperPorts;
  private final InetAddress zooKeeperHost;
  private final @Nullable InnerLinks links;

  /** It is large if it has links. */
  Cluster(ServerCommands commands, Endpoints endpoints, @Nullable InnerLinks links) {
    this.links = links;
    int replicas = links == null ? 1 : REPLICAS;
    zooKeeperPorts = each(replicas, i -> ChildProcess.freePort());
    zooKeeperHost = links == null ? InetAddress.getLoopbackAddress() : endpoints.storeAddress;
    List<Integer> bookiePorts = each(replicas, i -> ChildProcess.freePort());
    List<String> shared = new ArrayList<>(List.of("zookeepers=" + zooKeeperAddress()));
    if (links != null) {
      shared.add("large=true");
      links.forwardByAddress(zooKeeperPorts);
      bookiePorts.forEach(links::forwardByName);
      for (String use : List.of("quorum", "election")) {
        shared.add(
            use + ".ports=" + links.forwardByAddress(each(replicas, i -> ChildProcess.freePort())));
      }
    }
    zooKeepers =
        each(replicas, i -> commands.node("zookeeper", i, 256, with(shared, zooKeeperPorts, i)));
    bookies = each(replicas, i -> commands.node("bookie", i, 384, with(shared, bookiePorts, i)));
    stores = each(endpoints.stores.size(), i -> commands.node("store", i, 768, shared));
    controllers =
        each(endpoints.controllers.size(), i -> commands.node("controller", i, 512, shared));
  }

  public boolean isLarge() {
    return links != null;
  }

  /** The proxy among a large cluster's own processes. ZooKeeper's other clients pass it too. */
  public FaultProxy innerProxy() {
    return Objects.requireNonNull(links, "This server was not built with largeCluster()").proxy;
  }

  public List<Node> zooKeepers() {
    return zooKeepers;
  }

  /** Hosts and ports, for Flink's high availability too. */
  public String zooKeeperAddress() {
    return Endpoints.authority("127.0.0.1", zooKeeperPorts);
  }

  /** The server that leads a large cluster's ZooKeeper, if exactly one says so. */
  public Optional<Node> zooKeeperLeader() {
    List<Node> leaders =
        zooKeepers.stream()
            .filter(server -> statusOf(server).contains("Mode: leader"))
            .collect(Collectors.toList());
    return leaders.size() == 1 ? Optional.of(leaders.get(0)) : Optional.empty();
  }

  /** Whether this ZooKeeper server takes clients, which it does only as part of a majority. */
  public boolean serves(Node zooKeeper) {
    return statusOf(zooKeeper).contains("Mode: ");
  }

  /** The first, which is a small cluster's only one. */
  public Node bookie() {
    return bookies.get(0);
  }

  public List<Node> bookies() {
    return bookies;
  }

  /** The bookies that have written to their journals in the last two seconds. */
  public List<Node> busyBookies() {
    long since = System.currentTimeMillis() - BUSY_MILLIS;
    return bookies.stream()
        .filter(
            bookie -> {
              File[] written =
                  bookie
                      .directory()
                      .resolve("journal/current")
                      .toFile()
                      .listFiles(
                          file -> file.getName().endsWith(".txn") && file.lastModified() > since);
              return written != null && written.length > 0;
            })
        .collect(Collectors.toList());
  }

  public List<Node> stores() {
    return stores;
  }

  public List<Node> controllers() {
    return controllers;
  }

  /** All of them, each after those that it needs. */
  public List<Node> nodes() {
    List<Node> all = new ArrayList<>(zooKeepers);
    all.addAll(bookies);
    all.addAll(stores);
    all.addAll(controllers);
    return all;
  }

  /** Starts those that are not alive, and waits until all take requests. */
  public void start() {
    for (List<Node> together : List.of(zooKeepers, bookies, nodes())) {
      together.forEach(Node::launch);
      together.forEach(Node::start);
    }
  }

  private String statusOf(Node zooKeeper) {
    int port = zooKeeperPorts.get(zooKeepers.indexOf(zooKeeper));
    try (Socket socket = new Socket()) {
      socket.connect(new InetSocketAddress(zooKeeperHost, port), STATUS_MILLIS);
      socket.setSoTimeout(STATUS_MILLIS);
      socket.getOutputStream().write("srvr".getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    } catch (IOException e) {
      return ""; // It is down or frozen.
    }
  }

  private static List<String> with(List<String> shared, List<Integer> ports, int index) {
    List<String> settings = new ArrayList<>(shared);
    settings.add("index=" + index);
    settings.add("own.port=" + ports.get(index));
    return settings;
  }

  private static <T> List<T> each(int count, IntFunction<T> make) {
    return IntStream.range(0, count).mapToObj(make).collect(Collectors.toUnmodifiableList());
  }
}
