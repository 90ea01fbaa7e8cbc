/**
 * The commit ledger, which records how far each writer's logs have been committed.
 *
 * <p>Blocks the task's thread. May use {@code sink.writeahead.log}, {@code client} and {@code
 * stored}.
 */
package dev.flinkpravega.sink.writeahead.ledger;
