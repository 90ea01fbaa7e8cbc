package dev.flinkpravega.sink;

import java.io.Serializable;
import org.apache.flink.annotation.PublicEvolving;

/** Gives a row's routing key. Pravega keeps the events of one key in order. */
@PublicEvolving
@FunctionalInterface
public interface RoutingKey<T> extends Serializable {
  /** Returns the key, never null. It maps to the same segment as with Pravega's own writers. */
  String keyOf(T row);
}
