package dev.flinkpravega.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.local.PlainClient;
import java.util.List;
import java.util.function.Consumer;

/** The format of a run's tables, and how to read their rows without the connector's code. */
enum TableFormat {
  JSON("json"),
  PRAVEGA_ARROW("pravega-arrow");

  private final String identifier;

  TableFormat(String identifier) {
    this.identifier = identifier;
  }

  /**
   * Visits each row of a stream as the JSON event that it would be alone.
   *
   * @return how many of them were in events of columns
   */
  long forEachRow(PlainClient client, String stream, Consumer<byte[]> visitor) {
    long[] packed = {0};
    client.forEach(stream, event -> packed[0] += forEachRow(event, visitor));
    return packed[0];
  }

  int forEachRow(byte[] event, Consumer<byte[]> visitor) {
    if (this == JSON || !ArrowEvents.isArrow(event)) {
      visitor.accept(event);
      return 0;
    }
    List<String> rows = ArrowEvents.rows(event);
    rows.forEach(row -> visitor.accept(row.getBytes(UTF_8)));
    return rows.size();
  }

  /** Throws if a stream that was written in bulk shows nothing of the packing under test. */
  void requirePacked(String stream, long packedRows) {
    if (this == PRAVEGA_ARROW && packedRows == 0) {
      throw new IllegalStateException(
          "Stream " + stream + " has no event of columns, which proves nothing. Raise --rate");
    }
  }

  /** The option that gives a catalog's new tables this format. */
  String asDefault() {
    return "'table-default.format' = '" + identifier + "'";
  }

  @Override
  public String toString() {
    return identifier;
  }
}
