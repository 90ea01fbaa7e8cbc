/**
 * A log, the writer's attempt that it belongs to, and how a checkpoint stores them.
 *
 * <p>Any thread. May use {@code client} and {@code stored}.
 */
package dev.flinkpravega.sink.writeahead.log;
