/**
 * Pravega's own event time: what writers note, and the watermarks that the server makes of it.
 *
 * <p>Thread-safe. May use {@code client.connection} and {@code client.stream}.
 */
package dev.flinkpravega.client.watermark;
