/**
 * The reader's side under both assignments: decoding, watermarks, metrics and reports.
 *
 * <p>Runs on the task's thread. May use {@code source}, {@code source.split}, {@code source.scan}
 * and {@code client}.
 */
package dev.flinkpravega.source.read;
