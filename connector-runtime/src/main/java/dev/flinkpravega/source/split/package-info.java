/**
 * Splits, the enumerator's state, their stored forms, and the events between enumerator and
 * readers.
 *
 * <p>These are value classes, used by the threads of both sides. May use {@code client.stream} and
 * {@code stored}.
 */
package dev.flinkpravega.source.split;
