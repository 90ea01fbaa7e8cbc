/**
 * Reads options as people write them, and keeps credentials out of what Flink prints.
 *
 * <p>Runs on the thread that plans. May use {@code sql.PravegaOptions}, {@code client} and {@code
 * flink}.
 */
package dev.flinkpravega.sql.options;
