/**
 * The procedures of database {@code sys}.
 *
 * <p>Each runs on its session's thread, and blocks it. May use {@code client}, {@code
 * sink.writeahead.CommitLedger}, {@code sql.catalog.table} and the catalog's connection.
 */
package dev.flinkpravega.sql.catalog.procedure;
