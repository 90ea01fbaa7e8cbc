/**
 * Reads splits and follows segments to their successors, without a Flink job.
 *
 * <p>A scanner belongs to one thread. May use {@code source.split}, {@code source.Event} and {@code
 * client}.
 */
package dev.flinkpravega.source.scan;
