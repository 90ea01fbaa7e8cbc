/**
 * Lookup joins: each subtask keeps a copy of the table, and a thread follows its stream.
 *
 * <p>May use {@code sql.options}, {@code sql.schema}, {@code sql.codec}, {@code sql.keyed} and
 * {@code source}.
 */
package dev.flinkpravega.sql.lookup;
