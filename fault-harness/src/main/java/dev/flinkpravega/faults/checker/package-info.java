/**
 * Decides whether what several clients were told can be true. It is pure logic, and uses nothing of
 * the connector, of Flink or of the rest of the harness.
 *
 * <p>A table's snapshots claim an order of the statements. The checker does not trust that claim:
 * it works out each statement's effect itself, and holds the result against the clients' clock, all
 * reads, and the stream as a plain client reads it.
 */
package dev.flinkpravega.faults.checker;
