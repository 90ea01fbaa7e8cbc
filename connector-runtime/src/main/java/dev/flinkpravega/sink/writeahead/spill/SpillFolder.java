package dev.flinkpravega.sink.writeahead.spill;

import dev.flinkpravega.flink.FlinkInternals;
import java.io.BufferedInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Spills as files, one for each log. A file is as durable as a checkpoint once it is closed. */
final class SpillFolder extends Spills {
  private static final Logger LOG = LoggerFactory.getLogger(SpillFolder.class);

  private final Path folder;

  SpillFolder(String folder) {
    this.folder = new Path(folder);
  }

  static InputStream read(String file) throws IOException {
    Path path = new Path(file);
    return new BufferedInputStream(path.getFileSystem().open(path), 1 << 16);
  }

  @Override
  Output create(String stem, long sequence) throws IOException {
    Path path = new Path(folder, stem + "-log" + sequence + ".wal");
    OutputStream out = path.getFileSystem().create(path, FileSystem.WriteMode.NO_OVERWRITE);
    return new Output() {
      @Override
      public OutputStream bytes() {
        return out;
      }

      @Override
      public String finish() throws IOException {
        out.close();
        return path.toString();
      }

      @Override
      public void discard() {
        FlinkInternals.closeQuietly(out);
        remove(path);
      }
    };
  }

  @Override
  List<String> names() {
    try {
      FileStatus[] files = folder.getFileSystem().listStatus(folder);
      return files == null
          ? List.of()
          : Arrays.stream(files).map(file -> file.getPath().getName()).collect(Collectors.toList());
    } catch (FileNotFoundException e) {
      return List.of();
    } catch (IOException e) {
      LOG.warn("Could not list the write-ahead spills in {}.", folder, e);
      return List.of();
    }
  }

  @Override
  boolean delete(String name) {
    return remove(new Path(folder, name));
  }

  @Override
  void removeIfEmpty() {
    if (names().isEmpty()) {
      remove(folder);
    }
  }

  @Override
  public void removeOwn() {
    removeIfEmpty();
  }

  static boolean remove(Path path) {
    try {
      FileSystem files = path.getFileSystem();
      return files.exists(path) && files.delete(path, false);
    } catch (IOException e) {
      LOG.warn("Could not delete {}, which is no longer needed.", path, e);
      return false;
    }
  }

  @Override
  public void close() {}

  @Override
  public String toString() {
    return folder.toString();
  }
}
