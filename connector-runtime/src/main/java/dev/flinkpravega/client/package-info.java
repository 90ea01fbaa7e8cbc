/**
 * Names, settings and failures that programs use. The packages below talk to Pravega, and no others
 * do.
 *
 * <p>Values are immutable, and any thread may use them. Uses nothing else of the connector.
 */
package dev.flinkpravega.client;
