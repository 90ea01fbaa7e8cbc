/**
 * Rows by key: how changes are folded into rows, and the sorters and maps that hold more keys than
 * fit in memory.
 *
 * <p>May use {@code sql.schema}.
 */
package dev.flinkpravega.sql.keyed;
