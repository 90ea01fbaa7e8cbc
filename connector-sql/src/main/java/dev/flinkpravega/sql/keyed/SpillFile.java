package dev.flinkpravega.sql.keyed;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.h2.mvstore.MVMap;
import org.h2.mvstore.MVStore;
import org.h2.mvstore.type.ByteArrayDataType;
import org.h2.mvstore.type.StringDataType;

/** A sorted map from keys to bytes, in a temporary file of H2's MVStore. */
final class SpillFile {
  private static final int LEAST_BUFFER_BYTES = 1 << 20;
  private static final int MOST_BUFFER_BYTES = 32 << 20;
  // Pages are small, because a change rewrites its whole page.
  private static final int PAGE_BYTES = 4 << 10;
  private static final int LEAST_FILL_PERCENT = 40;

  private final MVStore store;
  final MVMap<String, byte[]> map;
  private final File file;
  private final int bufferBytes;

  SpillFile(Path directory, long memory) {
    try {
      file = Files.createTempFile(directory, "pravega-table", ".mv").toFile();
    } catch (IOException e) {
      throw new UncheckedIOException(
          "The table needs more than its "
              + memory
              + " bytes of memory, and "
              + directory
              + " cannot take a temporary file. Make room there, or raise 'lookup.max-memory'.",
          e);
    }
    // The buffer is only part of the memory, because saving copies the unwritten pages.
    bufferBytes = (int) Math.max(LEAST_BUFFER_BYTES, Math.min(MOST_BUFFER_BYTES, memory / 4));
    store =
        new MVStore.Builder()
            .fileName(file.getPath())
            .autoCommitDisabled()
            .autoCommitBufferSize(0)
            .cacheSize((int) Math.max(1, memory >> 21))
            .cacheConcurrency(1)
            .pageSplitSize(PAGE_BYTES)
            .open();
    // The file is never recovered, so freed space can be reused at once.
    store.setRetentionTime(0);
    store.setVersionsToKeep(0);
    map =
        store.openMap(
            "rows",
            new MVMap.Builder<String, byte[]>()
                .keyType(StringDataType.INSTANCE)
                .valueType(ByteArrayDataType.INSTANCE));
    // Where the OS can delete an open file, even a killed process then leaves no file behind.
    file.delete();
  }

  void saveIfDue() {
    if (store.getUnsavedMemory() > bufferBytes) {
      store.compact(LEAST_FILL_PERCENT, bufferBytes / 4);
      store.commit();
    }
  }

  long memoryBytes() {
    return ((long) store.getCacheSizeUsed() << 20) + store.getUnsavedMemory();
  }

  long diskBytes() {
    return store.getFileStore().size();
  }

  void close() {
    store.closeImmediately();
    file.delete();
  }
}
