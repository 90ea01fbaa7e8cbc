/**
 * The assignment by segments, whose splits are the readers' state.
 *
 * <p>Runs on the coordinator's and the tasks' threads. May use {@code source.plan} and {@code
 * source.read}, but not {@code source.group}.
 */
package dev.flinkpravega.source.segment;
