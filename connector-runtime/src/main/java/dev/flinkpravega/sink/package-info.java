/**
 * The sink's API, its plan for a job, and the sink writer for all semantics.
 *
 * <p>Planning runs where the job is built, and the writer runs on the task's thread. May use {@code
 * sink.writeahead}, {@code client} and {@code flink}.
 */
package dev.flinkpravega.sink;
