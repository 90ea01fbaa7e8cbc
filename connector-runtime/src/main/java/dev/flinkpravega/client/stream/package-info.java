/**
 * Finds, creates and changes streams, and describes their segments and stream cuts.
 *
 * <p>Methods block the caller unless they return a future. May use {@code client.connection}.
 */
package dev.flinkpravega.client.stream;
