/**
 * The controller's channel, sockets to segment stores, TLS, deadlines and the meaning of failures.
 *
 * <p>Thread-safe. Callbacks run on a connection's own two threads, which nothing may block. May use
 * {@code client} and {@code client.internals}.
 */
package dev.flinkpravega.client.connection;
