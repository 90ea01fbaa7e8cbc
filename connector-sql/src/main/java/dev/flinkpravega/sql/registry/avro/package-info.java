/**
 * Avro's schemas and values to and from Flink's.
 *
 * <p>Each reader and writer belongs to one thread, and does no I/O. Uses only {@code flink.table}.
 */
package dev.flinkpravega.sql.registry.avro;
