/**
 * Computes the events of statements that change a table's rows: the differences that an overwrite
 * writes to a table with a key, other writers' changes to the same keys, and the rows of an earlier
 * state.
 *
 * <p>Runs on the thread that commits. May use {@code sql.schema}, {@code sql.codec}, {@code
 * sql.keyed}, {@code sql.compaction}, {@code source} and {@code client}.
 */
package dev.flinkpravega.sql.rewrite;
