package dev.flinkpravega.sql.catalog.procedure;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.group.ReaderGroupAdmin;
import dev.flinkpravega.client.readers.ReaderRecord;
import dev.flinkpravega.client.readers.ReaderRecords;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
            @DataTypeHint(
                "ROW<name STRING, streams STRING, readers INT, holds_retention BOOLEAN,"
                    + " job_id STRING, job_name STRING>"))
    public Row[] call(ProcedureContext context, @Nullable String scope) {

      String existing = existingScope(scope);
      ReaderGroupAdmin groups = new ReaderGroupAdmin(connection());
      Map<String, ReaderRecord> jobs = jobsByGroup(existing);
      return SideBySide.map(
              connection(),
              groups.list(existing),
              name ->
                  groups
                      .describe(existing, name)
                      .map(
                          group ->
                              Row.of(
                                  name,
                                  String.join(", ", group.streams()),
                                  group.readers(),
                                  group.holdsRetention(),
                                  jobs.containsKey(name) ? jobs.get(name).jobId : null,
                                  jobs.containsKey(name) ? jobs.get(name).jobName : null)))
          .stream()
          .flatMap(Optional::stream)
          .toArray(Row[]::new);
    }

    /** Returns the jobs by reader group, or none if the user may not read the jobs' records. */
    private Map<String, ReaderRecord> jobsByGroup(String scope) {
      Map<String, ReaderRecord> jobs = new HashMap<>();
      try (ReaderRecords records = new ReaderRecords(connection())) {
        for (ReaderRecord record : records.list(scope)) {
          if (record.group != null && record.group.scope().equals(scope)) {
            jobs.put(record.group.name(), record);
          }
        }
      } catch (DeniedException e) {
        return Map.of();
      }
      return jobs;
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
