/**
 * The read-only tables: those of database {@code sys}, and those whose names have a {@code $}.
 *
 * <p>Definitions are built on sessions' threads, and rows are listed in one task; both block. May
 * use the other packages of {@code sql.catalog}, {@code sql.options}, {@code source} and {@code
 * client}.
 */
package dev.flinkpravega.sql.catalog.system;
