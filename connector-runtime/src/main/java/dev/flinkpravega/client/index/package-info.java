/**
 * The index of a stream's events: summaries of ranges of segments, which stay true because written
 * bytes never change. It knows columns only as names, and values only as {@link
 * dev.flinkpravega.client.index.OrderKeys}.
 *
 * <p>Methods that reach Pravega block. May use {@code client.connection}, {@code client.stream},
 * {@code client.table} and {@code stored}.
 */
package dev.flinkpravega.client.index;
