/**
 * All use of the internals of Flink's planner and table runtime.
 *
 * <p>Runs on the caller's thread; {@code FlinkStatement} works only on the thread that plans. May
 * use {@code flink} and the exceptions of {@code client}.
 */
package dev.flinkpravega.flink.table;
