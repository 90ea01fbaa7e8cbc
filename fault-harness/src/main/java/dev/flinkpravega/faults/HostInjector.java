package dev.flinkpravega.faults;

import dev.flinkpravega.local.ChildProcess;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** As {@link Injector}, for the faults of the task managers' machines. */
final class HostInjector {
  private static final String FULL = "No space left on device";

  private final Rig rig;
  private final CopyJob copy;
  private final Aim aim;

  HostInjector(Rig rig, CopyJob copy, Aim aim) {
    this.rig = rig;
    this.copy = copy;
    this.aim = aim;
  }

  Optional<String> inject(Fault fault) {
    switch (fault.kind) {
      case SPILL_DIRECTORY_FULL:
        return fillSpillDirectory(fault);
      case CLOCK_AHEAD:
        return setClock(fault, Duration.ofHours(1));
      case CLOCK_BEHIND:
        return setClock(fault, Duration.ofHours(-1));
      default:
        throw new AssertionError(fault);
    }
  }

  /** It is filled again and again, since each commit deletes a spill. */
  private Optional<String> fillSpillDirectory(Fault fault) {
    SmallDisk disk = Objects.requireNonNull(rig.means.disk);
    long before = failedWrites();
    aim.at(fault);
    try {
      boolean failed =
          Wait.atMost(
              Injector.BITE_WAIT,
              () -> {
                disk.fill();
                return failedWrites() > before;
              });
      int millis = fault.choose(3000);
      Wait.atMost(
          Duration.ofMillis(100L + millis),
          () -> {
            disk.fill();
            return false;
          });
      return Optional.of("a spill failed, and it stayed full for " + millis + " ms")
          .filter(text -> failed);
    } finally {
      disk.free();
    }
  }

  private long failedWrites() {
    return rig.flink.logs().lines().filter(line -> line.contains(FULL)).count();
  }

  /** The clock stays wrong through the round's later faults and statements. */
  private Optional<String> setClock(Fault fault, Duration offset) {
    List<ChildProcess> hosts = copy.hosts();
    ChildProcess victim = hosts.get(fault.choose(hosts.size()));
    aim.at(fault);
    Objects.requireNonNull(rig.means.clocks).set(victim, offset);
    boolean seen =
        Wait.atMost(
            Injector.BITE_WAIT, () -> Clocks.offsetOf(victim).minus(offset).abs().toMinutes() == 0);
    return Optional.of("a JVM that runs tasks gives that time").filter(text -> seen);
  }
}
