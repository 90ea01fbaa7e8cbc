package dev.flinkpravega.sql.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.BaseEncoding;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MaintenanceRecordTest {
  private static final String JOB_OF_VERSION_1 = "01000000036A6F620000000000000007B0F74509";
  private static final String ERRORS_OF_VERSION_1 = "0100000001000000017400000003626164CD80AD1C";

  @Test
  void entriesOfVersion1Open() {
    assertThat(BaseEncoding.base16().encode(MaintenanceRecord.jobBytes("job", 7)))
        .isEqualTo(JOB_OF_VERSION_1);
    assertThat(MaintenanceRecord.jobIn(BaseEncoding.base16().decode(JOB_OF_VERSION_1)))
        .isEqualTo("job");
    assertThat(BaseEncoding.base16().encode(MaintenanceRecord.errorBytes(Map.of("t", "bad"))))
        .isEqualTo(ERRORS_OF_VERSION_1);
    assertThat(MaintenanceRecord.errorsIn(BaseEncoding.base16().decode(ERRORS_OF_VERSION_1)))
        .isEqualTo(Map.of("t", "bad"));
  }

  @Test
  void errorsOfAsManyTablesAsADatabaseHoldsFitOneEntry() {
    Map<String, String> errors = new HashMap<>();
    IntStream.range(0, 10_000).forEach(table -> errors.put("table_" + table, "€".repeat(3000)));

    byte[] bytes = MaintenanceRecord.errorBytes(errors);

    assertThat(bytes.length).isLessThan(1_000_000);
    assertThat(MaintenanceRecord.errorsIn(bytes).keySet()).isEqualTo(errors.keySet());
  }
}
