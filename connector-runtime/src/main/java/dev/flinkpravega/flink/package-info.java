/**
 * All use of Flink's internals: every class that is not its API, and all reflection on it. An
 * upgrade of Flink starts here.
 *
 * <p>Runs on the caller's thread: the client's while a job is built, or a task's. Depends on no
 * other package of the connector.
 */
package dev.flinkpravega.flink;
