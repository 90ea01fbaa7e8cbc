/**
 * Columnar events. Each is a complete Arrow IPC stream with one record batch: {@link
 * dev.flinkpravega.arrow.ArrowWriter} writes one, and {@link dev.flinkpravega.arrow.ArrowEvent}
 * reads it. Arrow's own classes build and parse the messages, and the values stay in heap arrays.
 *
 * <p>This package uses neither Flink's types nor Pravega, does no I/O, and starts no thread.
 */
package dev.flinkpravega.arrow;
