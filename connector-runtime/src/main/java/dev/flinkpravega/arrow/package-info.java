/**
 * Events of columns. Each is a whole Arrow IPC stream with one record batch: {@link
 * dev.flinkpravega.arrow.ArrowWriter} makes one, and {@link dev.flinkpravega.arrow.ArrowEvent}
 * reads it. Arrow's own classes make and parse the messages, and the values stay in heap arrays.
 *
 * <p>It knows neither Flink's types nor Pravega, does no I/O, and has no thread.
 */
package dev.flinkpravega.arrow;
