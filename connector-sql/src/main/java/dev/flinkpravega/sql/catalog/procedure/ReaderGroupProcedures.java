package dev.flinkpravega.sql.catalog.procedure;

import dev.flinkpravega.client.group.ReaderGroupAdmin;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** The procedures for reader groups. Flink calls them by reflection, so they are public. */
@Internal
public final class ReaderGroupProcedures {
  private ReaderGroupProcedures() {}

  /** {@code sys.reader_groups}. */
  public static final class Show extends SysProcedure {
    Show(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(
        argument = {@ArgumentHint(name = "scope", type = @DataTypeHint("STRING"))},
        output =
            @DataTypeHint("ROW<name STRING, streams STRING, readers INT, holds_retention BOOLEAN>"))
    public Row[] call(ProcedureContext context, @Nullable String scope) {

      String existing = existingScope(scope);
      ReaderGroupAdmin groups = new ReaderGroupAdmin(connection());
      return groups.list(existing).stream()
          .flatMap(
              name ->
                  groups.describe(existing, name).stream()
                      .map(
                          group ->
                              Row.of(
                                  name,
                                  String.join(", ", group.streams()),
                                  group.readers(),
                                  group.holdsRetention())))
          .toArray(Row[]::new);
    }
  }

  /** {@code sys.drop_reader_group}. */
  public static final class Drop extends SysProcedure {
    Drop(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(
        argument = {
          @ArgumentHint(name = "scope", type = @DataTypeHint("STRING")),
          @ArgumentHint(name = "name", type = @DataTypeHint("STRING"))
        })
    public String[] call(ProcedureContext context, @Nullable String scope, @Nullable String name) {

      String existing = existingScope(scope);
      String group = given("name", name);
      ReaderGroupAdmin groups = new ReaderGroupAdmin(connection());
      List<String> names = groups.list(existing);
      if (!names.contains(group) || !groups.delete(existing, group)) {
        throw new IllegalArgumentException(
            String.format(
                "Scope '%s' has no reader group '%s'. It has: %s.",
                existing, group, names.isEmpty() ? "none" : String.join(", ", names)));
      }
      return new String[] {"Dropped reader group " + group + " of scope " + existing + "."};
    }
  }
}
