package dev.flinkpravega.sql.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.flinkpravega.sql.schema.FieldFinder;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

/** Finds the fields of JSON events that have a value and no column, at any depth. */
@Internal
public final class JsonFields implements FieldFinder {
  private static final long serialVersionUID = 1L;

  /** Where Debezium and GoldenGate, and where Canal and Maxwell, put a change's new row. */
  private static final Set<String> ROW_FIELDS = Set.of("after", "data");

  private final RowType row;
  private final boolean inEnvelope;

  /** Set {@code inEnvelope} for change capture, whose envelope fields are not part of the row. */
  public JsonFields(RowType row, boolean inEnvelope) {
    this.row = row;
    this.inEnvelope = inEnvelope;
  }

  @Override
  public Optional<String> undeclaredIn(byte[] event) throws IOException {
    try (JsonParser in = JsonRecords.JSON.createParser(event)) {
      Optional<String> found = Optional.empty();
      while (found.isEmpty() && in.nextToken() != null) {
        found = inEnvelope ? inEnvelope(in) : inValue(row, in);
      }
      return found;
    }
  }

  private Optional<String> inEnvelope(JsonParser in) throws IOException {
    Optional<String> found = Optional.empty();
    if (in.currentToken() == JsonToken.START_ARRAY) {
      while (found.isEmpty() && in.nextToken() != JsonToken.END_ARRAY) {
        found = inEnvelope(in);
      }
    } else if (in.currentToken() == JsonToken.START_OBJECT) {
      while (found.isEmpty() && in.nextToken() != JsonToken.END_OBJECT) {
        String name = in.currentName();
        in.nextToken();
        if (name.equals("payload")) {
          found = inEnvelope(in);
        } else if (ROW_FIELDS.contains(name)) {
          found = inValue(row, in);
        } else {
          in.skipChildren();
        }
      }
    }
    return found;
  }

  private static Optional<String> inValue(LogicalType type, JsonParser in) throws IOException {
    Optional<String> found = Optional.empty();
    boolean isRow = type instanceof RowType;
    if (in.currentToken() == JsonToken.START_ARRAY && (isRow || type.is(LogicalTypeRoot.ARRAY))) {
      // An event may be an array of rows.
      LogicalType item = isRow ? type : type.getChildren().get(0);
      while (found.isEmpty() && in.nextToken() != JsonToken.END_ARRAY) {
        found = inValue(item, in);
      }
    } else if (in.currentToken() == JsonToken.START_OBJECT
        && (isRow || type.is(LogicalTypeRoot.MAP))) {
      while (found.isEmpty() && in.nextToken() != JsonToken.END_OBJECT) {
        String name = in.currentName();
        int child = isRow ? ((RowType) type).getFieldIndex(name) : 1;
        if (in.nextToken() != JsonToken.VALUE_NULL) {
          found =
              child < 0
                  ? Optional.of(name)
                  : inValue(type.getChildren().get(child), in).map(inner -> name + "." + inner);
        }
      }
    } else {
      in.skipChildren();
    }
    return found;
  }
}
