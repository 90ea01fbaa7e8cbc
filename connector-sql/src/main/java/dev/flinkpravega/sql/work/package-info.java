/**
 * Runs work that moves no rows between operators, such as a compaction, on the calling thread or as
 * a Flink job. A {@link dev.flinkpravega.sql.work.Task} coordinates, and assigns parts of the work
 * to workers.
 *
 * <p>In a job, the task has a thread in the job manager, and each worker a thread in a subtask. May
 * use {@code client}, {@code flink} and {@code sql.catalog.store}.
 */
package dev.flinkpravega.sql.work;
