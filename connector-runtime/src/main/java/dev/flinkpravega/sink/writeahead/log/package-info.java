/**
 * The write-ahead log, the writer attempt that it belongs to, and how a checkpoint stores them.
 *
 * <p>Any thread may use these classes. May use {@code client} and {@code stored}.
 */
package dev.flinkpravega.sink.writeahead.log;
