/**
 * What a table's columns, key and format mean for its events.
 *
 * <p>Created during planning; keys and rules are serialized with the job and run on task threads.
 * May use {@code sql.options}.
 */
package dev.flinkpravega.sql.schema;
