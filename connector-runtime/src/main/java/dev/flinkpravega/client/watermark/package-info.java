/**
 * Pravega's own event time: the times that writers report, and the watermarks that the server
 * computes from them.
 *
 * <p>Thread-safe. May use {@code client.connection} and {@code client.stream}.
 */
package dev.flinkpravega.client.watermark;
