/**
 * The source's API and settings.
 *
 * <p>The builder runs in the user's program, and {@code PravegaSource} wherever Flink calls it.
 * Only {@code PravegaSource} may use the subpackages; all classes may use {@code client} and {@code
 * flink}.
 */
package dev.flinkpravega.source;
