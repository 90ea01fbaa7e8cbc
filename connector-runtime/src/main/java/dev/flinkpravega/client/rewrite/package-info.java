/**
 * Statements that replace rows: they commit one at a time, and an overwrite's commit and truncation
 * count as one step.
 *
 * <p>Methods block unless they return a future. May use the other {@code client} packages and
 * {@code stored}.
 */
package dev.flinkpravega.client.rewrite;
