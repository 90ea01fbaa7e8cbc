/**
 * Writes events to segment stores, with or without a transaction.
 *
 * <p>The caller's thread copies events into batches, and one more thread for each writer does the
 * I/O. May use {@code client.connection}, {@code client.stream} and {@code client.read}.
 */
package dev.flinkpravega.client.write;
