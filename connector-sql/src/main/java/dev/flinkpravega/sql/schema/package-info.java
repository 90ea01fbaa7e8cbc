/**
 * What a table's columns, key and format mean for its events.
 *
 * <p>Made while planning; keys and rules travel with the job and run on tasks' threads. May use
 * {@code sql.options}.
 */
package dev.flinkpravega.sql.schema;
