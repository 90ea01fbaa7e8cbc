/**
 * A table's sink: its options, turned into a {@code PravegaSink}.
 *
 * <p>Runs on the thread that plans. May use {@code sql.options}, {@code sql.schema}, {@code
 * sql.codec}, {@code sink} and {@code flink.table}.
 */
package dev.flinkpravega.sql.sink;
