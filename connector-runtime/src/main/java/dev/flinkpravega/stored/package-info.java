/**
 * The framing of every stored record: a version, fields and a checksum.
 *
 * <p>Runs on the caller's thread. Depends on no other package of the connector.
 */
package dev.flinkpravega.stored;
