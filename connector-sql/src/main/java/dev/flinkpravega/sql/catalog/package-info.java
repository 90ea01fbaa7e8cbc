/**
 * The catalog: databases and tables, safe changes to them, and streams that are staged, then
 * published or aborted.
 *
 * <p>Runs on sessions' threads and blocks them; a staged stream is published by the job manager.
 * May use the packages below, the table factory, {@code sql.options}, {@code sql.registry} and
 * {@code client}.
 */
package dev.flinkpravega.sql.catalog;
