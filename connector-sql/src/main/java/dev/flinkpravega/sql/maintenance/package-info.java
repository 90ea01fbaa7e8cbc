/**
 * The long-running job of {@code sys.maintain}.
 *
 * <p>All of it runs in the job manager, on the threads that {@code Maintenance} starts; subtasks do
 * the reading. May use {@code sql.catalog.table}, {@code sql.work}, {@code sql.compaction}, {@code
 * sql.index}, {@code client} and the commit ledger.
 */
package dev.flinkpravega.sql.maintenance;
