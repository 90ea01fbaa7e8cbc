/**
 * The SQL side of the index and of event statistics: which columns are indexed, how the index is
 * built, and how filters, aggregates and sorts use them.
 *
 * <p>Runs on the statement's thread, and on a few threads that it waits for; decoders run in tasks.
 * May use {@code sql.arrow}, {@code sql.options}, {@code sql.schema}, {@code sql.codec} and {@code
 * source}.
 */
package dev.flinkpravega.sql.index;
