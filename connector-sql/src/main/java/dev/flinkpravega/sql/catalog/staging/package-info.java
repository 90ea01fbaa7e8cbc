/**
 * CREATE and REPLACE TABLE AS: a job fills a hidden stream, which is then published or discarded.
 *
 * <p>The session reserves the stream, and the job manager publishes it. May use {@code
 * sql.catalog.table}, {@code sql.catalog.store}, {@code sql.sink} and {@code client}.
 */
package dev.flinkpravega.sql.catalog.staging;
