/**
 * Logs that have outgrown their buffer, as files or in hidden streams.
 *
 * <p>Blocks the writer's or the committer's thread. May use {@code sink.writeahead.log}, {@code
 * client} and {@code stored}.
 */
package dev.flinkpravega.sink.writeahead.spill;
