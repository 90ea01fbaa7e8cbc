/**
 * A reader group's shared state: its readers, their segments and its checkpoints.
 *
 * <p>Methods block, and each object is for one thread at a time. May use {@code client.connection},
 * {@code client.stream} and {@code client.internals}.
 */
package dev.flinkpravega.client.group;
