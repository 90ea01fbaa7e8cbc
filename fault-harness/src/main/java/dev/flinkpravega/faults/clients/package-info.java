/**
 * Clients that work on the same tables at once through SQL Gateways, each on a thread of its own,
 * and the record of what they asked and were told. Of the harness they use only the checker's
 * package.
 */
package dev.flinkpravega.faults.clients;
