package dev.flinkpravega.sink;

import dev.flinkpravega.arrow.Packing;
import dev.flinkpravega.client.write.Packer;
import java.io.Serializable;
import org.apache.flink.annotation.Internal;

/** Tells a sink how to pack its serializer's rows into Arrow events. */
@Internal
public interface ColumnFormat extends Serializable {
  Packing packing();

  /** Called once in each writer. The result is used on the I/O thread, which packs the rows. */
  Packer.SingleEvents openSingleEvents();
}
