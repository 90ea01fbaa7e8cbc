/**
 * Rows by key: the rule by which changes give rows, and two ways to hold more keys than fit in
 * memory.
 *
 * <p>May use {@code sql.schema}.
 */
package dev.flinkpravega.sql.keyed;
