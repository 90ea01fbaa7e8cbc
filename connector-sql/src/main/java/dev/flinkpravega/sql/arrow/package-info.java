/**
 * The format {@code pravega-arrow}: stores Flink's rows as Arrow columns, or as JSON when there are
 * so few rows that JSON is smaller.
 *
 * <p>An encoder or a decoder belongs to one thread. Uses {@code arrow}, {@code sql.json} and {@code
 * sql.schema}.
 */
package dev.flinkpravega.sql.arrow;
