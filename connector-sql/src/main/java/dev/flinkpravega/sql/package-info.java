/**
 * The table factory and its options.
 *
 * <p>Runs on the thread that plans a statement. Its only I/O is to check whether a table has an
 * index. Only the factory may use the subpackages.
 */
package dev.flinkpravega.sql;
