/**
 * The records by which running jobs show where they are in the streams that they read.
 *
 * <p>Methods block. May use {@code client.table}, {@code client.group}, {@code client.stream} and
 * {@code stored}.
 */
package dev.flinkpravega.client.readers;
