/**
 * Every use of Pravega's internals: all reflection on its client, and all matches on error text. An
 * upgrade of the client starts here.
 *
 * <p>Any thread. May use {@code client}.
 */
package dev.flinkpravega.client.internals;
