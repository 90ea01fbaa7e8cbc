package dev.flinkpravega.local;

import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A split of the network between two sets of processes, for {@link FaultProxy#split}. The system
 * says which process has a socket, so a process needs no address of its own. Linux only.
 */
public final class Split {
  /** Which bytes are held back, as the first set of processes sees them. */
  public enum Direction {
    BOTH,
    OUTGOING,
    INCOMING
  }

  private final Supplier<Collection<Long>> inside;
  private final @Nullable Supplier<Collection<Long>> outside;
  private final Direction direction;

  // Guarded by this.
  private final Set<Loopback.Ports> ofInside = new HashSet<>();
  private final Set<Loopback.Ports> ofOutside = new HashSet<>();
  private long lookedAt;

  private Split(
      Supplier<Collection<Long>> inside,
      @Nullable Supplier<Collection<Long>> outside,
      Direction direction) {
    this.inside = inside;
    this.outside = outside;
    this.direction = direction;
    look();
  }

  /** Each side gives its process ids, and is asked again so that it can name a new process. */
  public static Split between(
      Supplier<Collection<Long>> one, Supplier<Collection<Long>> other, Direction direction) {
    return new Split(one, other, direction);
  }

  /** Between these processes and all others. The proxy's own process must not be among them. */
  public static Split around(Supplier<Collection<Long>> processes, Direction direction) {
    return new Split(processes, null, direction);
  }

  /** Whether it holds back bytes between two sockets, which were open at this time. */
  synchronized boolean holds(Loopback.Ports sender, Loopback.Ports receiver, long openNanos) {
    if (openNanos - lookedAt >= 0) {
      look();
    }
    return (direction != Direction.INCOMING && crosses(sender, receiver))
        || (direction != Direction.OUTGOING && crosses(receiver, sender));
  }

  private boolean crosses(Loopback.Ports inner, Loopback.Ports outer) {
    return ofInside.contains(inner)
        && (outside == null ? !ofInside.contains(outer) : ofOutside.contains(outer));
  }

  /** Closed sockets are remembered, since their last bytes may still be on their way. */
  private synchronized void look() {
    lookedAt = System.nanoTime();
    ofInside.addAll(Loopback.sockets(inside.get()));
    if (outside != null) {
      ofOutside.addAll(Loopback.sockets(outside.get()));
    }
  }
}
