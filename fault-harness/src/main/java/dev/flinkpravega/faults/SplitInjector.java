package dev.flinkpravega.faults;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.Cluster;
import dev.flinkpravega.local.FaultProxy;
import dev.flinkpravega.local.Node;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.local.Split;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** As {@link Injector}, for the splits of the network. All processes stay alive through them. */
final class SplitInjector {
  /** Some splits outlast 'connection.timeout', and some the transactions' lease. */
  private static final int LONGEST_MILLIS = 13_000;

  /** For ZooKeeper to give up on a process, and for the others to act on that. */
  private static final Duration EXPULSION_WAIT = Duration.ofSeconds(40);

  /** A split that rows should flow round is healed after this, if they have not. */
  private static final Duration REPAIR = Duration.ofSeconds(30);

  private final Rig rig;
  private final PlainClient client;
  private final CopyJob copy;
  private final Aim aim;

  SplitInjector(Rig rig, PlainClient client, CopyJob copy, Aim aim) {
    this.rig = rig;
    this.client = client;
    this.copy = copy;
    this.aim = aim;
  }

  /** When it returns, the network is whole. */
  Optional<String> inject(Fault fault) {
    return split(fault)
        .map(
            text ->
                fault.direction == Split.Direction.BOTH
                    ? text
                    : fault.direction.name().toLowerCase(Locale.ROOT) + "; " + text);
  }

  private Optional<String> split(Fault fault) {
    switch (fault.kind) {
      case FLINK_SPLIT_FROM_PRAVEGA:
        return fromPravega(fault, rig.flink::pids);
      case TASK_MANAGER_SPLIT_FROM_PRAVEGA:
        List<ChildProcess> hosts = copy.hosts();
        return fromPravega(fault, () -> List.of(hosts.get(fault.choose(hosts.size())).pid()));
      case JOB_MANAGER_SPLIT_FROM_PRAVEGA:
        return fromPravega(fault, () -> List.of(rig.flink.jobManager().pid()));
      case STORE_SPLIT_FROM_BOOKIES:
        return storeFrom(fault, cluster().bookies());
      case STORE_SPLIT_FROM_CONTROLLERS:
        return storeFrom(fault, cluster().controllers());
      case STORE_SPLIT_FROM_ZOOKEEPER:
        return storeFromZooKeeper(fault);
      case CONTROLLER_SPLIT_FROM_ZOOKEEPER:
        return controllerFromZooKeeper(fault);
      case ZOOKEEPER_SPLIT_FROM_ALL:
        return zooKeeperFromAll(fault);
      default:
        throw new AssertionError(fault);
    }
  }

  private Optional<String> fromPravega(Fault fault, Supplier<Collection<Long>> processes) {
    return forAWhile(fault, rig.pravega.proxy(), Split.around(processes, fault.direction));
  }

  /** The store keeps its containers, so nothing can get round the split. */
  private Optional<String> storeFrom(Fault fault, List<Node> others) {
    return forAWhile(fault, cluster().innerProxy(), between(storeOfInput(fault), others, fault));
  }

  private Optional<String> forAWhile(Fault fault, FaultProxy proxy, Split split) {
    int millis = 500 + fault.choose(LONGEST_MILLIS - 500);
    aim.at(fault);
    proxy.split(split);
    try {
      boolean bit = Wait.closely(Injector.BITE_WAIT, () -> proxy.disturbances() > 0);
      Wait.millis(millis);
      return Optional.of(millis + " ms, " + proxy.disturbances() + " times").filter(text -> bit);
    } finally {
      proxy.heal();
    }
  }

  /** The store goes on answering clients while another takes over its containers. */
  private Optional<String> storeFromZooKeeper(Fault fault) {
    Node store = storeOfInput(fault);
    Optional<String> evidence =
        untilRowsFlow(
            fault,
            between(store, cluster().zooKeepers(), fault),
            () -> !client.storesOf(Round.SPREAD).contains(store),
            store + " lost its containers");
    ClusterInjector.awaitShare(rig, client, store);
    return evidence;
  }

  private Optional<String> controllerFromZooKeeper(Fault fault) {
    Node controller = cluster().controllers().get(fault.choose(cluster().controllers().size()));
    int logged = controller.log().length();
    return untilRowsFlow(
        fault,
        between(controller, cluster().zooKeepers(), fault),
        () -> controller.log().indexOf("Session timeout has elapsed", logged) >= 0,
        controller + " lost its session");
  }

  /** The leader in two of three cases. Its clients lose it too. */
  private Optional<String> zooKeeperFromAll(Fault fault) {
    boolean leads = fault.choose(3) > 0;
    Node server = ClusterInjector.zooKeeper(cluster(), leads);
    Optional<String> evidence =
        untilRowsFlow(
            fault,
            Split.around(() -> Node.pids(List.of(server)), fault.direction),
            () -> !cluster().serves(server) && cluster().zooKeeperLeader().isPresent(),
            (leads ? "the leader" : "a follower") + " left the majority");
    Wait.until(server + " to join again", () -> cluster().serves(server));
    return evidence;
  }

  private Optional<String> untilRowsFlow(
      Fault fault, Split split, BooleanSupplier effect, String text) {
    FaultProxy proxy = cluster().innerProxy();
    CompletableFuture<Void> repair = new CompletableFuture<>();
    var unused = repair.thenRun(proxy::heal);
    aim.at(fault);
    proxy.split(split);
    try {
      if (!Wait.atMost(EXPULSION_WAIT, effect)) {
        return Optional.empty();
      }
      unused = repair.completeOnTimeout(null, REPAIR.toSeconds(), TimeUnit.SECONDS);
      copy.awaitProgress();
      aim.noteFlow();
      return Optional.of(
          text + (repair.cancel(false) ? ", and rows flowed" : "; rows flowed only once healed"));
    } finally {
      repair.cancel(false);
      proxy.heal();
    }
  }

  private Node storeOfInput(Fault fault) {
    return ClusterInjector.storeOfInput(client, fault);
  }

  private static Split between(Node one, List<Node> others, Fault fault) {
    return Split.between(() -> Node.pids(List.of(one)), () -> Node.pids(others), fault.direction);
  }

  private Cluster cluster() {
    return rig.pravega.cluster();
  }
}
