/**
 * The catalog as Flink sees it.
 *
 * <p>Runs on sessions' threads and blocks them. May use the packages below, and {@code client}.
 */
package dev.flinkpravega.sql.catalog;
