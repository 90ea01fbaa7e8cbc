/**
 * Exactly-once: logs, their spills, the commit ledger and the commit protocol.
 *
 * <p>Writers and committers run on their tasks' threads, and a writer's I/O on one more. May use
 * {@code client}, {@code stored} and {@code flink}.
 */
package dev.flinkpravega.sink.writeahead;
