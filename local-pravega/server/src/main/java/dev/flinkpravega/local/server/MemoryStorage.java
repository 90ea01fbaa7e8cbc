package dev.flinkpravega.local.server;

import io.pravega.segmentstore.storage.ConfigSetup;
import io.pravega.segmentstore.storage.StorageFactory;
import io.pravega.segmentstore.storage.StorageFactoryCreator;
import io.pravega.segmentstore.storage.StorageFactoryInfo;
import io.pravega.segmentstore.storage.StorageLayoutType;
import io.pravega.segmentstore.storage.chunklayer.ChunkStorage;
import io.pravega.segmentstore.storage.chunklayer.ChunkedSegmentStorageConfig;
import io.pravega.segmentstore.storage.mocks.InMemoryChunkStorage;
import io.pravega.segmentstore.storage.mocks.InMemorySimpleStorageFactory;
import java.util.concurrent.ScheduledExecutorService;

/**
 * Long-term storage in memory that outlives its containers. Pravega restarts a container that has
 * failed. With its own {@code INMEMORY}, that container has closed the storage of all, for good.
 */
public final class MemoryStorage implements StorageFactoryCreator {
  static final String NAME = "LOCAL_MEMORY";

  @Override
  public StorageFactoryInfo[] getStorageFactories() {
    return new StorageFactoryInfo[] {
      StorageFactoryInfo.builder()
          .name(NAME)
          .storageLayoutType(StorageLayoutType.CHUNKED_STORAGE)
          .build()
    };
  }

  @Override
  public StorageFactory createFactory(
      StorageFactoryInfo info, ConfigSetup setup, ScheduledExecutorService threads) {
    ChunkStorage chunks =
        new InMemoryChunkStorage(threads) {
          @Override
          public void close() {}
        };
    return new InMemorySimpleStorageFactory(
        setup.getConfig(ChunkedSegmentStorageConfig::builder), threads, true) {
      @Override
      public synchronized ChunkStorage createChunkStorage() {
        return chunks;
      }
    };
  }
}
