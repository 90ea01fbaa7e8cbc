/**
 * A stream's history: its log of snapshots, the claims by which statements commit one at a time,
 * and expiry. {@code History} gives access to the log.
 *
 * <p>Methods block. May use the other {@code client} packages and {@code stored}.
 */
package dev.flinkpravega.client.history;
