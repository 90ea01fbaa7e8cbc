/**
 * The index of history in SQL's terms: which columns it has, what a filter asks of it, and its
 * making.
 *
 * <p>Runs on the thread of the statement, and a few that it waits for. May use {@code sql.options},
 * {@code sql.schema}, {@code sql.codec} and {@code source}.
 */
package dev.flinkpravega.sql.index;
