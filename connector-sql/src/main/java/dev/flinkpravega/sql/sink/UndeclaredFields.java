package dev.flinkpravega.sql.sink;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventCheck;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.sql.arrow.ArrowFields;
import dev.flinkpravega.sql.json.JsonFields;
import dev.flinkpravega.sql.registry.RegistryFields;
import dev.flinkpravega.sql.schema.FieldFinder;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.types.logical.RowType;

/**
 * Fails a statement that would rewrite rows and lose an event field that the table does not
 * declare.
 */
final class UndeclaredFields implements EventCheck {
  private static final long serialVersionUID = 1L;
  private static final int LONGEST_QUOTE = 100;

  private final String table;
  private final FieldFinder finder;

  private UndeclaredFields(String table, FieldFinder finder) {
    this.table = table;
    this.finder = finder;
  }

  static EventCheck of(String table, TableShape shape, Map<String, String> options) {
    KnownFormat format = shape.knownFormat();
    RowType fields = (RowType) shape.eventFields().getLogicalType();
    if (format.isPositional()) {
      // In these formats an extra field is already a decode error.
      return NONE;
    }
    if (shape.packsRows()) {
      return new UndeclaredFields(table, new ArrowFields(shape));
    }
    if (format == KnownFormat.REGISTRY) {
      return new UndeclaredFields(table, new RegistryFields(options, fields));
    }
    if (format.namesItsFields()) {
      return new UndeclaredFields(table, new JsonFields(fields, format != KnownFormat.JSON));
    }
    String refusal =
        String.format(
            "Cannot change table '%s'. The statement rewrites rows, and with format '%s' the"
                + " connector cannot check whether events have fields without a column, which"
                + " would be lost. Nothing was changed. If the table declares every field that"
                + " you need, set 'sink.undeclared-fields' = 'drop'.",
            table, shape.formatName());
    return event -> {
      throw new UnrecoverableException(refusal);
    };
  }

  @Override
  public void check(Event event) {
    Optional<String> field;
    try {
      field = finder.undeclaredIn(event.payload());
    } catch (IOException e) {
      // The event is not in this format. The scan's own decoder decides what happens to it.
      Outages.rethrowUnlessTheEvents(e, event);
      return;
    }
    if (field.isPresent()) {
      throw new UnrecoverableException(
          String.format(
              "Cannot change table '%s'. The statement writes its rows again, and would lose field '%."
                  + LONGEST_QUOTE
                  + "s' of %s, since the table has no column for it. Nothing was changed. Add that column, or set 'sink.undeclared-fields' = 'drop'.",
              table,
              field.get(),
              Outages.describe(event)));
    }
  }
}
