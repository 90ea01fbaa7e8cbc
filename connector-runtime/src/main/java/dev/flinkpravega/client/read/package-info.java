/**
 * Reads events from segment stores.
 *
 * <p>A feed belongs to one thread and never blocks it; replies arrive on the connection's threads.
 * May use {@code client.connection} and {@code client.stream}.
 */
package dev.flinkpravega.client.read;
