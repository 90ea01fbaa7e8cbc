/**
 * The format of Pravega's schema registry, and the registry's client.
 *
 * <p>Decoders and encoders run on tasks' threads, and block them while they ask the registry. May
 * use {@code sql.json}, {@code sql.schema} and {@code sql.registry.avro}.
 */
package dev.flinkpravega.sql.registry;
