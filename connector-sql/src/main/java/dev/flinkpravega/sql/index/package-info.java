/**
 * The index of history and events' statistics in SQL's terms: which columns an index has, its
 * making, and what a filter, an aggregate or a sort asks of them.
 *
 * <p>Runs on the thread of the statement, and a few that it waits for; decoders run in tasks. May
 * use {@code sql.arrow}, {@code sql.options}, {@code sql.schema}, {@code sql.codec} and {@code
 * source}.
 */
package dev.flinkpravega.sql.index;
