/**
 * The framing of every stored record: a version, fields and a checksum.
 *
 * <p>Any thread. Uses nothing of the connector.
 */
package dev.flinkpravega.stored;
