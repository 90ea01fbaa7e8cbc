package dev.flinkpravega.sink;

import dev.flinkpravega.arrow.Packing;
import dev.flinkpravega.client.write.Packer;
import java.io.Serializable;
import org.apache.flink.annotation.Internal;

/** What a sink has to know of a serializer that gives rows for events of columns. */
@Internal
public interface ColumnFormat extends Serializable {
  Packing packing();

  /** Called once in each writer. The result runs on the thread that packs. */
  Packer.SingleEvents openSingleEvents();
}
