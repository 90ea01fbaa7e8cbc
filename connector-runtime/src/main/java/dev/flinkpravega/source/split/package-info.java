/**
 * Splits, the enumerator's state, their stored forms, and the events between enumerator and
 * readers.
 *
 * <p>Values, which both sides' threads use. May use {@code client.stream} and {@code stored}.
 */
package dev.flinkpravega.source.split;
