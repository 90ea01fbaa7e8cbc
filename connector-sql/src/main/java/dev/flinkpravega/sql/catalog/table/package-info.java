/**
 * Databases, tables and views, and safe changes to them and their streams.
 *
 * <p>Runs on sessions' threads and blocks them. May use {@code sql.catalog.store}, the table
 * factory, {@code sql.options}, {@code sql.registry} and {@code client}.
 */
package dev.flinkpravega.sql.catalog.table;
