/**
 * The names, settings and exceptions that programs use. Only the packages below this one talk to
 * Pravega.
 *
 * <p>Values are immutable, and any thread may use them. Uses nothing else of the connector.
 */
package dev.flinkpravega.client;
