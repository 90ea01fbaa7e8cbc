/**
 * Turns a table's scan and the planner's push-downs into a {@code PravegaSource}.
 *
 * <p>Runs on the planner's thread. May use {@code sql.options}, {@code sql.schema}, {@code
 * sql.codec}, {@code sql.lookup} and {@code source}.
 */
package dev.flinkpravega.sql.source;
