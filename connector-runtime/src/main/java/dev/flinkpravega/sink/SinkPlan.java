package dev.flinkpravega.sink;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.history.RewriteStart;
import dev.flinkpravega.sink.writeahead.commit.BatchCommit;
import dev.flinkpravega.sink.writeahead.commit.CheckpointCommit;
import dev.flinkpravega.sink.writeahead.commit.Commit;
import dev.flinkpravega.sink.writeahead.log.WriteAheadSettings;
import java.io.Serializable;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/** How a sink writes in one job: its settings, completed by what the job's configuration says. */
final class SinkPlan implements Serializable {
  private static final long serialVersionUID = 1L;

  // Checkpoint storage in the job manager takes 5 MiB of state from a subtask, and a writer may
  // hold three buffers.
  private static final long BUFFER_IN_THE_JOB_MANAGER = 1 << 20;

  private static final String WAY_OUT =
      " or set 'sink.semantic' = 'at-least-once' (in Java: semantic(Semantic.AT_LEAST_ONCE)).";

  final Semantic semantic;

  /** Whether all writers' rows are committed together, as in a batch job. */
  final boolean wholeJob;

  final boolean batch;
  final boolean checkpointing;
  final WriteAheadSettings writeAhead;

  /** Distinguishes submissions with the same job id, since Flink lets a user set that id. */
  final String submission = UUID.randomUUID().toString().substring(0, 8);

  /**
   * Plans the sink for a job.
   *
   * @throws IllegalArgumentException if the job's configuration cannot give the semantic's
   *     guarantee
   */
  SinkPlan(SinkSettings settings, ReadableConfig job, boolean batch, boolean endless) {
    this.batch = batch;
    checkpointing =
        !batch
            && job.getOptional(CheckpointingOptions.CHECKPOINTING_INTERVAL)
                .filter(interval -> interval.toMillis() > 0)
                .isPresent();
    boolean neverCommits = endless && !checkpointing;
    semantic =
        Objects.requireNonNullElse(
            settings.semantic, neverCommits ? Semantic.AT_LEAST_ONCE : Semantic.EXACTLY_ONCE);
    boolean exact = semantic == Semantic.EXACTLY_ONCE;
    if (exact) {
      check(settings.stream, job, neverCommits);
    }
    wholeJob = exact && batch;

    Optional<String> folder = job.getOptional(CheckpointingOptions.CHECKPOINTS_DIRECTORY);
    boolean inJobManager =
        folder.isEmpty()
            || job.getOptional(CheckpointingOptions.CHECKPOINT_STORAGE)
                .filter("jobmanager"::equalsIgnoreCase)
                .isPresent();
    long buffer = settings.buffer.getBytes();
    writeAhead =
        new WriteAheadSettings(
            checkpointing && inJobManager ? Math.min(buffer, BUFFER_IN_THE_JOB_MANAGER) : buffer,
            settings.spillDirectory != null
                ? settings.spillDirectory
                : folder.flatMap(SinkPlan::spillsBeside).orElse(null),
            settings.lease,
            !exact || settings.onRewind == OnRewind.REPEAT,
            checkpointing);
  }

  /**
   * How the job's rows are committed.
   *
   * @param manyStreams whether rows name their streams
   * @param rewrite null unless the rows replace others
   */
  Commit commit(boolean manyStreams, @Nullable RewriteStart rewrite) {
    if (rewrite != null) {
      if (!wholeJob) {
        throw new UnrecoverableException("Only an exactly-once batch job can replace rows.");
      }
      return BatchCommit.replacing(rewrite.get());
    } else if (!wholeJob) {
      return new CheckpointCommit(writeAhead.mayRepeat);
    }
    return manyStreams ? BatchCommit.toManyStreams() : BatchCommit.toOneStream();
  }

  @Override
  public String toString() {
    String name = "semantic " + semantic.name().toLowerCase(Locale.ROOT).replace('_', '-');
    String commits =
        wholeJob ? "all rows together" : checkpointing ? "at checkpoints" : "at the end of input";
    return semantic == Semantic.EXACTLY_ONCE
        ? name + ", commits " + commits + ", " + writeAhead
        : name;
  }

  private void check(StreamName stream, ReadableConfig job, boolean neverCommits) {
    String start = "Stream '" + stream + "' is written exactly once, ";
    if (neverCommits) {
      throw new IllegalArgumentException(
          start
              + "so its rows appear when a checkpoint completes, but this job takes none and its"
              + " input never ends. Set 'execution.checkpointing.interval' (in Java:"
              + " enableCheckpointing),"
              + WAY_OUT);
    }
    if (checkpointing
        && job.get(CheckpointingOptions.CHECKPOINTING_CONSISTENCY_MODE)
            != CheckpointingMode.EXACTLY_ONCE) {
      throw new IllegalArgumentException(
          start
              + "but a restore of this job's at-least-once checkpoints repeats rows. Set"
              + " 'execution.checkpointing.mode' = 'EXACTLY_ONCE',"
              + WAY_OUT);
    }
    if (checkpointing && !job.get(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH)) {
      throw new IllegalArgumentException(
          start
              + "but this job takes no checkpoint once an input has ended, so its last rows would"
              + " never be committed. Set '"
              + CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH.key()
              + "' = 'true',"
              + WAY_OUT);
    }
  }

  /**
   * Returns the default spill directory inside the checkpoint directory. It is outside the job's
   * own folder, which Flink removes while a savepoint may still need a spill. Empty for a relative
   * path, which each task manager would resolve differently.
   */
  private static Optional<Path> spillsBeside(String checkpoints) {
    return Optional.of(checkpoints)
        .filter(text -> !text.isBlank())
        .map(Path::new)
        .filter(path -> path.isAbsolute() || path.toUri().getAuthority() != null)
        .map(path -> new Path(path, "pravega-write-ahead"));
  }
}
