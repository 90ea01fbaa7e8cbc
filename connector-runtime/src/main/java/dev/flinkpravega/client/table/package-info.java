/**
 * Key-value tables that change only by compare-and-set.
 *
 * <p>Thread-safe; methods block. May use {@code client.connection}, {@code client.stream} and
 * {@code client.internals}.
 */
package dev.flinkpravega.client.table;
