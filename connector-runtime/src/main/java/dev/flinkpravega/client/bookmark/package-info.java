/**
 * Named positions, and their holds on retention.
 *
 * <p>Methods block, and each object is for one thread at a time. May use {@code client.table},
 * {@code client.group}, {@code client.stream} and {@code stored}.
 */
package dev.flinkpravega.client.bookmark;
