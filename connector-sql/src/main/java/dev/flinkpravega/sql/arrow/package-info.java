/**
 * The format {@code pravega-arrow}: Flink's rows as Arrow's columns, and as JSON where a few rows
 * are smaller that way.
 *
 * <p>An encoder or a decoder belongs to one thread. Uses {@code arrow}, {@code sql.json} and {@code
 * sql.schema}.
 */
package dev.flinkpravega.sql.arrow;
