/**
 * The committer's half of exactly-once: the kinds of commit and their protocols.
 *
 * <p>Runs on the committer's task thread. May use the packages beside it, and {@code client}.
 */
package dev.flinkpravega.sink.writeahead.commit;
