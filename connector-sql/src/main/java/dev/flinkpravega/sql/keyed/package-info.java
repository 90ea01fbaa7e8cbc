/**
 * A map from keys to bytes that moves to local disk when it outgrows its memory.
 *
 * <p>May use nothing else of the connector.
 */
package dev.flinkpravega.sql.keyed;
