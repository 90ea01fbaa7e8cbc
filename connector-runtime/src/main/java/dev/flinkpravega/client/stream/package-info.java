/**
 * Streams, segments and cuts: finding, making and changing them.
 *
 * <p>Methods block the caller unless they return a future. May use {@code client.connection}.
 */
package dev.flinkpravega.client.stream;
