/**
 * Compaction, which copies each key's latest event to the tail.
 *
 * <p>{@code Compaction} leads, on the thread of its task, and each {@code Share} runs on a
 * worker's. May use {@code sql.work}, {@code sql.schema}, {@code sql.codec}, {@code sql.keyed} and
 * {@code source}.
 */
package dev.flinkpravega.sql.compaction;
