package dev.flinkpravega.sink;

import java.io.Serializable;
import org.apache.flink.annotation.PublicEvolving;

/** Gives a row's routing key. Pravega keeps the events of one key in order. */
@PublicEvolving
@FunctionalInterface
public interface RoutingKey<T> extends Serializable {
  /** Never null. A key goes to the segment that Pravega's own writers choose for it. */
  String keyOf(T row);
}
