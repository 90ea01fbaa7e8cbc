package dev.flinkpravega.faults;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** Picks the moment of a fault, and times how long rows then stand still. */
final class Aim {
  static final Duration MOMENT_WAIT = Duration.ofSeconds(3);

  private final CopyJob copy;
  private long struck;
  private boolean standing;
  private Duration longest = Duration.ZERO;

  Aim(CopyJob copy) {
    this.copy = copy;
  }

  /** Returns at the moment to strike. */
  void at(Fault fault) {
    Checkpoints checkpoints = copy.checkpoints();
    if (fault.moment == Fault.Moment.CHECKPOINT_BEGUN) {
      long last = checkpoints.newestBegun();
      Wait.closely(MOMENT_WAIT, () -> checkpoints.newestBegun() > last);
    } else if (fault.moment == Fault.Moment.CHECKPOINT_COMPLETED) {
      long last = checkpoints.newestCompleted();
      Wait.closely(MOMENT_WAIT, () -> checkpoints.newestCompleted() > last);
    }
    Wait.millis(fault.delayMillis);
    noteStrike();
  }

  void noteStrike() {
    struck = System.nanoTime();
    standing = true;
  }

  /** A later checkpoint has completed, and there are more rows in the output. */
  void noteFlow() {
    if (standing) {
      longest = Collections.max(List.of(longest, Duration.ofNanos(System.nanoTime() - struck)));
    }
    standing = false;
  }

  /** The longest time from a strike to the flow after it, since the last call. */
  Duration takeStandstill() {
    Duration time = longest;
    longest = Duration.ZERO;
    return time;
  }
}
