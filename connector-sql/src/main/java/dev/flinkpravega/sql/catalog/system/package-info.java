/**
 * The read-only tables whose names have a {@code $}.
 *
 * <p>Runs on sessions' threads and blocks them. May use {@code sql.catalog.table} and {@code
 * client}.
 */
package dev.flinkpravega.sql.catalog.system;
