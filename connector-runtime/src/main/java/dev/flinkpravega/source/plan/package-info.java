/**
 * The enumerator's side under both assignments: what to read, who reads it, and the bookmark.
 *
 * <p>Runs on the coordinator's thread, and plans on its worker thread. May use {@code source},
 * {@code source.split} and {@code client}.
 */
package dev.flinkpravega.source.plan;
