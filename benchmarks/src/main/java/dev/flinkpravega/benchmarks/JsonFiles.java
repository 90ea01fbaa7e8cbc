package dev.flinkpravega.benchmarks;

import dev.flinkpravega.local.ScratchDirectory;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The same events as lines of files, one file for each segment. */
final class JsonFiles implements AutoCloseable {
  private final ScratchDirectory directory;

  JsonFiles(Servers servers, Shape shape, int rows) throws IOException {
    directory = new ScratchDirectory(servers.storage(), "benchmark-files");
    for (int file = 0; file < Rig.SEGMENTS; file++) {
      Path path = directory.path().resolve(file + ".json");
      try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(path), 1 << 18)) {
        for (int row = file; row < rows; row += Rig.SEGMENTS) {
          out.write(shape.event(row));
          out.write('\n');
        }
      }
    }
  }

  Map<String, String> source() {
    return Map.of(
        "connector", "filesystem", "path", directory.path().toUri().toString(), "format", "json");
  }

  @Override
  public void close() {
    directory.close();
  }
}
