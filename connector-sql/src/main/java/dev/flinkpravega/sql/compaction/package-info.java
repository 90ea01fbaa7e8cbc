/**
 * Compaction, which copies each key's latest event to the tail.
 *
 * <p>{@code Compaction} coordinates on its task's thread, and each {@code Share} runs on a worker's
 * thread. May use {@code sql.work}, {@code sql.schema}, {@code sql.codec}, {@code sql.keyed} and
 * {@code source}.
 */
package dev.flinkpravega.sql.compaction;
