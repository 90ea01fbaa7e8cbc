/**
 * Turns a table's options and a statement into a {@code PravegaSink}.
 *
 * <p>Runs on the planner's thread. May use {@code sql.options}, {@code sql.schema}, {@code
 * sql.codec}, {@code sink} and {@code flink.table}.
 */
package dev.flinkpravega.sql.sink;
