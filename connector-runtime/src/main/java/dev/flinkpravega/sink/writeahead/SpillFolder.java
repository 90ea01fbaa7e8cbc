package dev.flinkpravega.sink.writeahead;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The spill files of one slot, and the rules for removing those that were never committed.
 *
 * <p>No checkpoint of the job needs a file of an earlier life once a later life has committed, nor
 * if that life started from the same checkpoint as the present one, for then it completed none. A
 * savepoint taken just before the failure still may, and Flink does not tell a sink of savepoints.
 * So the files of the last few such lives stay.
 */
final class SpillFolder {
  static final int LIVES_KEPT = 3;
  private static final Logger LOG = LoggerFactory.getLogger(SpillFolder.class);
  private static final Pattern NAME =
      Pattern.compile("(\\p{XDigit}{1,16})-life(\\d{1,9})-from(\\d{1,19})-log\\d{1,19}\\.wal");

  private final Path folder;

  SpillFolder(Path folder) {
    this.folder = folder;
  }

  /** {@code checkpoint} is the one that the lane started from, or 0. */
  Path fileFor(Lane lane, long checkpoint, long sequence) {
    return new Path(
        folder,
        Long.toHexString(lane.generation)
            + "-life"
            + lane.life
            + "-from"
            + checkpoint
            + "-log"
            + sequence
            + ".wal");
  }

  void sweepAtStart(Lane lane, long checkpoint) {
    sweep(lane, Long.toString(checkpoint)::equals);
  }

  void sweepAfterCommit(Lane lane) {
    sweep(lane, checkpoint -> true);
  }

  private void sweep(Lane lane, Predicate<String> startedFrom) {
    NavigableMap<Integer, List<Path>> byLife = new TreeMap<>();
    for (FileStatus file : list()) {
      Matcher name = NAME.matcher(file.getPath().getName());
      if (name.matches()
          && name.group(1).equals(Long.toHexString(lane.generation))
          && startedFrom.test(name.group(3))) {
        byLife
            .computeIfAbsent(Integer.valueOf(name.group(2)), life -> new ArrayList<>())
            .add(file.getPath());
      }
    }
    byLife.headMap(lane.life, false).descendingMap().values().stream()
        .skip(LIVES_KEPT)
        .flatMap(List::stream)
        .forEach(SpillFolder::delete);
  }

  /** Deletes every spill file, then the folder if nothing else is in it. Returns their number. */
  int clear() {
    int deleted = 0;
    for (FileStatus file : list()) {
      if (NAME.matcher(file.getPath().getName()).matches() && delete(file.getPath())) {
        deleted++;
      }
    }
    removeIfEmpty();
    return deleted;
  }

  void removeIfEmpty() {
    if (list().length == 0) {
      delete(folder);
    }
  }

  private FileStatus[] list() {
    try {
      FileStatus[] files = folder.getFileSystem().listStatus(folder);
      return files == null ? new FileStatus[0] : files;
    } catch (FileNotFoundException e) {
      return new FileStatus[0];
    } catch (IOException e) {
      LOG.warn("Could not list the write-ahead spills in {}.", folder, e);
      return new FileStatus[0];
    }
  }

  /** A file that stays costs only its room, so a failure is logged and no more. */
  static boolean delete(Path path) {
    try {
      FileSystem files = path.getFileSystem();
      return files.exists(path) && files.delete(path, false);
    } catch (IOException e) {
      LOG.warn("Could not delete {}, which is no longer needed.", path, e);
      return false;
    }
  }
}
