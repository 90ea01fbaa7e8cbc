/**
 * A table's scan: what the planner pushes down, turned into a {@code PravegaSource}.
 *
 * <p>Runs on the thread that plans. May use {@code sql.options}, {@code sql.schema}, {@code
 * sql.codec}, {@code sql.lookup} and {@code source}.
 */
package dev.flinkpravega.sql.source;
