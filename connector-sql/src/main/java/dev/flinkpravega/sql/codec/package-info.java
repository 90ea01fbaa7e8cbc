/**
 * Encodes rows as events and decodes them. It needs a table's definition, but no source, sink or
 * planner.
 *
 * <p>Codecs are created on any thread, and each is then used by one thread. May use {@code
 * sql.schema}, {@code sql.json}, {@code sql.capture} and {@code sql.registry}.
 */
package dev.flinkpravega.sql.codec;
