package dev.flinkpravega.sql.opinion;

import java.util.List;
import java.util.SplittableRandom;

/** One choice in every dimension. The seed and the number alone decide it. */
final class Combination {
  enum Checkpoints {
    NONE,
    ALIGNED,
    UNALIGNED
  }

  /** The number of segments in each epoch. The rows are shared out among the epochs. */
  enum Segments {
    ONE(1),
    SEVERAL(3),
    MOSTLY_EMPTY(16),
    SPLIT(1, 4),
    MERGED(4, 1),
    SPLIT_AND_MERGED(2, 3, 2);

    final List<Integer> epochs;

    Segments(Integer... epochs) {
      this.epochs = List.of(epochs);
    }
  }

  enum End {
    LATEST,
    STREAM_CUT,
    BOOKMARK,
    SEALED,
    /** Most rows, all scaling and the seal come while the query runs. */
    SEALED_LATER;

    boolean isBounded() {
      return this != SEALED && this != SEALED_LATER;
    }
  }

  /** Few, so that many combinations share each of Flink's answers. */
  private static final int DATA_SETS = 2;

  final long seed;
  final int number;
  final Query query;
  final long dataSeed;
  final Format format;
  final boolean changeCapture;
  final boolean batch;
  final Checkpoints checkpoints;
  final int parallelism;
  final Segments segments;
  final End end;
  final String assignment;

  Combination(long seed, int number) {
    this.seed = seed;
    this.number = number;
    SplittableRandom random = new SplittableRandom(seed * 1_000_003 + number);
    query = Query.values()[number % Query.values().length];
    dataSeed = seed * DATA_SETS + random.nextInt(DATA_SETS);
    format = pick(random, Format.JSON, Format.CSV, Format.AVRO, Format.PRAVEGA_ARROW);
    changeCapture = random.nextBoolean();
    batch = random.nextInt(5) == 0 && query.runsInBatch();
    checkpoints = pick(random, Checkpoints.values());
    // Events of columns take a job to write, which needs a slot beside the query.
    parallelism = Math.min(1 + random.nextInt(3), format == Format.PRAVEGA_ARROW ? 2 : 3);
    segments = pick(random, Segments.values());
    end =
        batch
            ? pick(random, End.LATEST, End.STREAM_CUT, End.BOOKMARK, End.SEALED)
            : random.nextInt(4) == 0 ? End.SEALED_LATER : pick(random, End.values());
    assignment =
        batch || end.isBounded()
            ? pick(random, "auto", "segments")
            : pick(random, "auto", "segments", "reader-group");
  }

  @SafeVarargs
  private static <T> T pick(SplittableRandom random, T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  Format formatOf(Rows rows) {
    return rows.areChanges() && changeCapture ? Format.DEBEZIUM_JSON : format;
  }

  @Override
  public String toString() {
    return String.format(
        "#%d %s, %s%s, %s, checkpoints %s, parallelism %d, assignment %s, segments %s, end %s",
        number,
        query,
        format,
        changeCapture && query.tables.contains("c") ? " and change capture" : "",
        batch ? "batch" : "streaming",
        checkpoints,
        parallelism,
        assignment,
        segments,
        end);
  }
}
