/**
 * The reader-group assignment, with externally induced checkpoints.
 *
 * <p>The enumerator runs on the coordinator's thread. A reader runs on its task's thread, and calls
 * the group from a second one. May use {@code source.plan} and {@code source.read}, but not {@code
 * source.segment}.
 */
package dev.flinkpravega.source.group;
