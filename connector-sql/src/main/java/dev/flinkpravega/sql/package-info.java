/**
 * The table factory and the names of its options.
 *
 * <p>Runs on the thread that plans a statement, and does no I/O. Only the factory may use the
 * packages below.
 */
package dev.flinkpravega.sql;
