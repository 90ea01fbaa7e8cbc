/**
 * The way of events from a segment store to a reader.
 *
 * <p>A feed belongs to one thread and never blocks it; replies arrive on the connection's threads.
 * May use {@code client.connection} and {@code client.stream}.
 */
package dev.flinkpravega.client.read;
