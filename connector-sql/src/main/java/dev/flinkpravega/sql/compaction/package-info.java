/**
 * {@code sys.compact_table}: copies each key's latest event to the tail.
 *
 * <p>Runs on the thread of the statement. May use {@code sql.schema}, {@code sql.codec}, {@code
 * sql.keyed} and {@code source}.
 */
package dev.flinkpravega.sql.compaction;
