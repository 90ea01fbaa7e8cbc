/**
 * The implementation of Flink's catalog interface.
 *
 * <p>Runs on sessions' threads and blocks them. May use its subpackages and {@code client}.
 */
package dev.flinkpravega.sql.catalog;
