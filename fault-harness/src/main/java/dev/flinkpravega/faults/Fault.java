package dev.flinkpravega.faults;

import dev.flinkpravega.local.Split;

/** One entry of a schedule. */
final class Fault {
  /** A checkpoint and its commit are brief, so a blind fault would seldom hit them. */
  enum Moment {
    ANY,
    CHECKPOINT_BEGUN,
    CHECKPOINT_COMPLETED
  }

  final Kind kind;
  final Moment moment;
  final int delayMillis;
  private final int choice;

  /** Of a split; for other kinds it is both. */
  final Split.Direction direction;

  Fault(Kind kind, Moment moment, int delayMillis, int choice) {
    this(kind, moment, delayMillis, choice, Split.Direction.BOTH);
  }

  Fault(Kind kind, Moment moment, int delayMillis, int choice, Split.Direction direction) {
    this.direction = direction;
    this.kind = kind;
    this.moment = moment;
    this.delayMillis = delayMillis;
    this.choice = choice;
  }

  /** The seed's pick of a victim, a length or a count, from 0 to {@code bound - 1}. */
  int choose(int bound) {
    return choice % bound;
  }

  /** The seed's pick from 1 to {@code most}, other than {@code present}. */
  int chooseOther(int present, int most) {
    return (present + choose(most - 1)) % most + 1;
  }

  /** Under which the totals count it. */
  String name() {
    return kind + (direction == Split.Direction.BOTH ? "" : ", one way");
  }

  @Override
  public String toString() {
    return name() + " at " + moment + " + " + delayMillis + " ms, choice " + choice;
  }
}
