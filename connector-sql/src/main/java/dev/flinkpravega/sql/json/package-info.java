/**
 * Strict JSON decoding, and fast paths around Flink's JSON format for ordinary events.
 *
 * <p>Each reader and writer belongs to one task's thread. May use {@code sql.schema}.
 */
package dev.flinkpravega.sql.json;
