/**
 * The sink's API, its plan for a job, and the writer that wires Flink to a semantic.
 *
 * <p>Planning runs where the job is built, and the writer on the task's thread. May use {@code
 * sink.writeahead}, {@code client} and {@code flink}.
 */
package dev.flinkpravega.sink;
