package dev.flinkpravega.faults;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.Cluster;
import dev.flinkpravega.local.Compaction;
import dev.flinkpravega.local.Node;
import dev.flinkpravega.local.PlainClient;
import io.pravega.client.stream.RetentionPolicy;
import io.pravega.client.stream.ScalingPolicy;
import io.pravega.client.stream.StreamConfiguration;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** As {@link Injector}, for the faults that only a cluster can have. */
final class ClusterInjector {
  private static final Duration POLICY_WAIT = Duration.ofMinutes(5);

  /** Pravega's controller can itself wait three minutes for a frozen store that nobody kills. */
  private static final Duration LIVENESS_PROBE = Duration.ofSeconds(45);

  private static final long RETAINED_BYTES = 1 << 20;
  private static final Pattern COPIED = Pattern.compile("from other bookies: (\\d+)");

  private final Rig rig;
  private final PlainClient client;
  private final CopyJob copy;
  private final Feeder feeder;
  private final Aim aim;

  ClusterInjector(Rig rig, PlainClient client, CopyJob copy, Feeder feeder, Aim aim) {
    this.feeder = feeder;
    this.rig = rig;
    this.client = client;
    this.copy = copy;
    this.aim = aim;
  }

  /** When it returns, every process is back. */
  Optional<String> inject(Fault fault) {
    Cluster cluster = rig.pravega.cluster();
    Node controller = cluster.controllers().get(fault.choose(cluster.controllers().size()));
    switch (fault.kind) {
      case STORE_KILLED:
        return loseStore(fault, Node::kill);
      case STORE_FROZEN:
        return loseStore(fault, Node::pause);
      case CONTROLLER_KILLED:
        return lose(fault, controller, Node::kill);
      case CONTROLLER_FROZEN:
        return lose(fault, controller, Node::pause);
      case BOOKIE_KILLED:
        return cluster.isLarge()
            ? lose(fault, busyBookie(fault), Node::kill)
            : halt(fault, cluster.bookie()::kill, cluster::start);
      case BOOKIE_FROZEN:
        return cluster.isLarge()
            ? lose(fault, busyBookie(fault), Node::pause)
            : halt(fault, cluster.bookie()::pause, cluster.bookie()::resume);
      case JOB_MANAGER_FROZEN:
        return freezeJobManager(fault);
      case ROLLING_RESTART:
        return roll(fault, cluster);
      case CLUSTER_STOPPED:
        return halt(fault, () -> cluster.nodes().forEach(Node::kill), cluster::start);
      case LEDGER_COMPACTED:
        return compact(fault);
      case AUTO_SCALED:
        return autoScale(fault);
      case TRUNCATED_BY_RETENTION:
        return awaitRetention(fault);
      case ZOOKEEPER_FOLLOWER_KILLED:
        return lose(fault, zooKeeper(cluster, false), Node::kill);
      case ZOOKEEPER_LEADER_KILLED:
        return lose(fault, zooKeeper(cluster, true), Node::kill);
      case BOOKIE_LOST_DISK:
        return loseDisk(fault, busyBookie(fault));
      default:
        throw new AssertionError(fault);
    }
  }

  static Node storeOfInput(PlainClient client, Fault fault) {
    List<Node> stores = new ArrayList<>();
    Wait.until("the input's stores", () -> stores.addAll(client.storesOf(CopyJob.INPUT)));
    return stores.get(fault.choose(stores.size()));
  }

  /** The leader or a follower, once all servers have joined. */
  static Node zooKeeper(Cluster cluster, boolean leader) {
    List<Node> leaders = new ArrayList<>();
    Wait.until(
        "ZooKeeper's leader",
        () ->
            cluster.zooKeepers().stream().allMatch(cluster::serves)
                && cluster.zooKeeperLeader().map(leaders::add).isPresent());
    return cluster.zooKeepers().stream()
        .filter(server -> leaders.contains(server) == leader)
        .findFirst()
        .orElseThrow();
  }

  /** A spare one would not be missed. */
  private Node busyBookie(Fault fault) {
    List<Node> busy = new ArrayList<>();
    Wait.until(
        "a bookie that takes writes", () -> busy.addAll(rig.pravega.cluster().busyBookies()));
    return busy.get(fault.choose(busy.size()));
  }

  /** A store dies with it, so that what was acknowledged has to come from the other copy. */
  private Optional<String> loseDisk(Fault fault, Node bookie) {
    Node store = storeOfInput(client, fault);
    int logged = bookie.log().length();
    rig.away.add(store);
    Optional<String> flowed =
        lose(
            fault,
            bookie,
            victim -> {
              store.kill();
              victim.loseDisk();
            });
    store.start();
    rig.away.remove(store);
    awaitShare(rig, client, store);
    Matcher copied = COPIED.matcher(bookie.log().substring(logged));
    return flowed
        .filter(text -> copied.find())
        .map(
            text ->
                text
                    + " and "
                    + store
                    + "; "
                    + copied.group(1)
                    + " ledgers were still to be copied");
  }

  private Optional<String> loseStore(Fault fault, Consumer<Node> blow) {
    return lose(fault, storeOfInput(client, fault), blow)
        .map(text -> text + "; it had held the input");
  }

  /** The job must go on while the process is still away. */
  private Optional<String> lose(Fault fault, Node victim, Consumer<Node> blow) {
    aim.at(fault);
    rig.away.add(victim);
    blow.accept(victim);
    CompletableFuture<Void> probe =
        new CompletableFuture<Void>()
            .completeOnTimeout(null, LIVENESS_PROBE.toSeconds(), TimeUnit.SECONDS);
    var unused = probe.thenRun(victim::kill);
    boolean unaided;
    try {
      copy.awaitProgress();
      aim.noteFlow();
    } finally {
      unaided = probe.cancel(false);
    }
    victim.kill();
    victim.start();
    rig.away.remove(victim);
    if (rig.pravega.cluster().stores().contains(victim)) {
      awaitShare(rig, client, victim);
    }
    return Optional.of("rows flowed without " + victim + (unaided ? "" : " after it was killed"));
  }

  /** Containers move once more when a store joins. The next fault is not to be blamed for that. */
  static void awaitShare(Rig rig, PlainClient client, Node store) {
    Wait.until(
        store + " to hold segments",
        () -> {
          rig.revive();
          return client.storesOf(Round.SPREAD).contains(store);
        });
  }

  /** For an outage that nothing can get round. */
  private Optional<String> halt(Fault fault, Runnable begin, Runnable end) {
    aim.at(fault);
    begin.run();
    long before;
    long after;
    try {
      Wait.millis(1000);
      before = feeder.acknowledged();
      Wait.millis(2000 + fault.choose(4000));
      after = feeder.acknowledged();
    } finally {
      end.run();
    }
    return Optional.of("Pravega took no write meanwhile").filter(text -> after == before);
  }

  /** The old leader wakes once its successor's job has committed. */
  private Optional<String> freezeJobManager(Fault fault) {
    ChildProcess leader = rig.flink.jobManager();
    aim.at(fault);
    leader.pause();
    try (leader) {
      rig.flink.startSuccessor();
      copy.awaitProgress();
      aim.noteFlow();
      leader.resume();
      copy.awaitProgress();
    }
    return Optional.of("another job manager took the job over");
  }

  private Optional<String> roll(Fault fault, Cluster cluster) {
    aim.at(fault);
    for (Node node :
        Stream.concat(cluster.controllers().stream(), cluster.stores().stream())
            .collect(Collectors.toList())) {
      aim.noteStrike();
      node.stop();
      node.start();
      if (cluster.stores().contains(node)) {
        awaitShare(rig, client, node);
      }
      copy.awaitProgress();
      aim.noteFlow();
    }
    return Optional.of("rows flowed after each of the four restarts");
  }

  private Optional<String> compact(Fault fault) {
    aim.at(fault);
    try {
      Compaction.force(rig.pravega, client.scope(), "flink-commit-ledger");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
    aim.noteStrike();
    return Optional.of("every entry has moved");
  }

  /** Turns retention on too. Pravega acts on either policy only after two minutes. */
  private Optional<String> autoScale(Fault fault) {
    client.scale(CopyJob.INPUT, 1);
    setPolicies(
        StreamConfiguration.builder()
            .scalingPolicy(
                ScalingPolicy.byEventRate(Math.max(1, feeder.eventsPerSecond() / 8), 2, 1))
            .retentionPolicy(RetentionPolicy.bySizeBytes(RETAINED_BYTES)));
    boolean scaled = Wait.atMost(POLICY_WAIT, () -> client.segments(CopyJob.INPUT).size() > 1);
    aim.at(fault);
    return Optional.of("1 to " + client.segments(CopyJob.INPUT).size() + " segments")
        .filter(text -> scaled);
  }

  private Optional<String> awaitRetention(Fault fault) {
    boolean truncated =
        Wait.atMost(POLICY_WAIT, () -> !client.headCut(CopyJob.INPUT).equals(copy.firstHead()));
    aim.at(fault);
    return Optional.of("the input's head moved").filter(text -> truncated);
  }

  private void setPolicies(StreamConfiguration.StreamConfigurationBuilder policies) {
    client
        .controller()
        .updateStream(client.scope(), CopyJob.INPUT, policies.build())
        .orTimeout(Wait.PATIENCE.toSeconds(), TimeUnit.SECONDS)
        .join();
  }
}
