package dev.flinkpravega.benchmarks;

import java.nio.file.Path;

/** How the two servers keep their data. */
enum Servers {
  /** No contender waits for a disk, if the machine has the memory. */
  MEMORY,
  /** For histories that outgrow the memory. Nothing waits for a write to reach the disk. */
  DISK,
  /** Pravega is a cluster, and both servers force their logs to the disk before they answer. */
  DURABLE;

  Path storage() {
    Path memory = Path.of("/dev/shm");
    return this == MEMORY && memory.toFile().getUsableSpace() > 4L << 30
        ? memory
        : Path.of(System.getProperty("java.io.tmpdir"));
  }
}
