package dev.flinkpravega.faults;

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

  Fault(Kind kind, Moment moment, int delayMillis, int choice) {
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

  @Override
  public String toString() {
    return kind + " at " + moment + " + " + delayMillis + " ms, choice " + choice;
  }
}
