/**
 * The catalog's stored entries, and the compare-and-set that changes them.
 *
 * <p>A store serves one statement on one thread, and blocks it. May use {@code client.table} and
 * {@code stored}.
 */
package dev.flinkpravega.sql.catalog.store;
