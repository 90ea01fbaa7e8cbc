/**
 * Reads change capture: the envelopes of Debezium, Maxwell, Canal and GoldenGate, and the ways in
 * which those tools spell values.
 *
 * <p>Each decoder belongs to one task's thread. May use {@code sql.json}, {@code sql.schema} and
 * {@code sql.options}.
 */
package dev.flinkpravega.sql.capture;
