/**
 * Parses options leniently, and keeps credentials out of what Flink prints.
 *
 * <p>Runs on the planner's thread. May use {@code sql.PravegaOptions}, {@code client} and {@code
 * flink}.
 */
package dev.flinkpravega.sql.options;
