/**
 * Rows to events and back. It needs a table's definition, but no source, sink or planner.
 *
 * <p>Codecs are made on any thread, and each then belongs to one. May use {@code sql.schema},
 * {@code sql.json}, {@code sql.capture} and {@code sql.registry}.
 */
package dev.flinkpravega.sql.codec;
