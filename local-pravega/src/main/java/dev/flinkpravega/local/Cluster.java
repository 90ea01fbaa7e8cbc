package dev.flinkpravega.local;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The processes of a server that was built as a {@link LocalPravega.Builder#cluster}. Events are in
 * BookKeeper and in files, so they outlast any of the processes.
 *
 * <p>ZooKeeper gives up on a silent process after Pravega's default of 10 s. A segment store that
 * was frozen for longer has to be killed and started again.
 */
public final class Cluster {
  /** How many segment stores there are, and how many controllers. */
  static final int SIZE = 2;

  private final Node zooKeeper;
  private final Node bookie;
  private final List<Node> stores;
  private final List<Node> controllers;
  private final int zooKeeperPort = ChildProcess.freePort();

  Cluster(ServerCommands commands, Endpoints endpoints) {
    List<String> shared =
        List.of("zookeeper.port=" + zooKeeperPort, "bookie.port=" + ChildProcess.freePort());
    zooKeeper = commands.node("zookeeper", 0, 256, shared);
    bookie = commands.node("bookie", 0, 384, shared);
    stores =
        IntStream.range(0, endpoints.stores.size())
            .mapToObj(i -> commands.node("store", i, 768, shared))
            .collect(Collectors.toUnmodifiableList());
    controllers =
        IntStream.range(0, endpoints.controllers.size())
            .mapToObj(i -> commands.node("controller", i, 512, shared))
            .collect(Collectors.toUnmodifiableList());
  }

  public Node zooKeeper() {
    return zooKeeper;
  }

  /** Host and port, for Flink's high availability too. */
  public String zooKeeperAddress() {
    return "127.0.0.1:" + zooKeeperPort;
  }

  public Node bookie() {
    return bookie;
  }

  public List<Node> stores() {
    return stores;
  }

  public List<Node> controllers() {
    return controllers;
  }

  /** All of them, each after those that it needs. */
  public List<Node> nodes() {
    List<Node> all = new ArrayList<>(List.of(zooKeeper, bookie));
    all.addAll(stores);
    all.addAll(controllers);
    return all;
  }

  /** Starts those that are not alive, and waits until all take requests. */
  public void start() {
    zooKeeper.start();
    bookie.start();
    nodes().forEach(Node::launch);
    nodes().forEach(Node::start);
  }
}
