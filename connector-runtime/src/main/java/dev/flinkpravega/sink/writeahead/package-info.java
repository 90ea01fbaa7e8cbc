/**
 * The writer's half of exactly-once: it records each checkpoint's rows in a write-ahead log, and
 * fills a transaction with the same rows. {@code CommitLedger} has the administration methods.
 *
 * <p>A writer runs on its task's thread, and does its I/O on one more thread. May use the packages
 * below, {@code client} and {@code flink}.
 */
package dev.flinkpravega.sink.writeahead;
