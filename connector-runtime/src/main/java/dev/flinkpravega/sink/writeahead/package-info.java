/**
 * The writer's half of exactly-once: it records each checkpoint's rows as a log, and fills a
 * transaction beside it. {@code CommitLedger} has the operator's tools.
 *
 * <p>Writers run on their tasks' threads, and a writer's I/O on one more. May use the packages
 * below, {@code client} and {@code flink}.
 */
package dev.flinkpravega.sink.writeahead;
