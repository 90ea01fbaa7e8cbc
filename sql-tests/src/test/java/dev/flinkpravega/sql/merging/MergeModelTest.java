package dev.flinkpravega.sql.merging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.sql.FailOnce;
import dev.flinkpravega.sql.RunningJob;
import dev.flinkpravega.sql.SqlSession;
import dev.flinkpravega.sql.catalog.CatalogSession;
import dev.flinkpravega.sql.catalog.Disturbed;
import dev.flinkpravega.sql.keyed.FoldedRows;
import dev.flinkpravega.sql.keyed.MergedChanges;
import dev.flinkpravega.sql.merging.Model.Change;
import dev.flinkpravega.sql.merging.Model.Rule;
import dev.flinkpravega.sql.schema.RowValues;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Does things to a table in an order that a seed gives, and holds each way of reading it to {@link
 * Model}. One streaming query runs all the while, and crashes. {@code -Dmerging.seed} looks
 * further.
 */
@Tag("extended")
@ResourceLock(FailOnce.LOCK)
class MergeModelTest {
  private static final long SEED = Long.getLong("merging.seed", 1);
  private static final int KEYS = 60;

  @RegisterExtension final CatalogSession batch = new CatalogSession();
  @RegisterExtension final CatalogSession streaming = new CatalogSession();

  private final Map<Long, Model> snapshots = new LinkedHashMap<>();
  private final Map<String, String> followed = new HashMap<>();
  private Random random;
  private Model model;
  private RunningJob follower;
  private int files;

  @ParameterizedTest
  @CsvSource({
    "PARTIAL_UPDATE, pravega-arrow",
    "AGGREGATION, json",
    "FIRST_ROW, json",
    "SEQUENCE, pravega-arrow"
  })
  void everyWayOfReadingGivesTheModelsTable(Rule rule, String format) throws Throwable {
    run(rule, format, 1);
  }

  @Tag("slow")
  @Timeout(600)
  @ParameterizedTest
  @EnumSource(Rule.class)
  void longerInTheOtherFormat(Rule rule) throws Throwable {
    run(rule, rule == Rule.AGGREGATION || rule == Rule.FIRST_ROW ? "pravega-arrow" : "json", 2);
  }

  /** Some keys stay on the heap, some leave it as their rows grow, and the rest are sorted. */
  @ParameterizedTest
  @EnumSource(Rule.class)
  void foldThatOutgrowsItsMemoryGivesTheModelsTable(Rule rule) throws Exception {
    random = new Random(SEED);
    model = new Model(rule);
    create("json");
    MergedChanges table = MergedChanges.ofTable(Disturbed.decodingOf(batch), List.of());
    table.decoder.open(FlinkInternals.plainContext());
    SegmentId segment = new SegmentId(StreamName.of(batch.scope(), "t"), 0);
    List<String> rows = new ArrayList<>();
    try (FoldedRows folded = new FoldedRows(table, 4000)) {
      List<RowData> decoded = new ArrayList<>();
      for (Change change : changes(1000)) {
        if (change.values[5] != null && decoded.size() > 100) {
          change.values[5] += "x".repeat(random.nextInt(400));
        }
        model.apply(change);
        table.decoder.decode(
            new Event(segment, 0, change.json().getBytes(UTF_8)),
            FlinkInternals.collectingInto(decoded));
      }
      decoded.forEach(change -> folded.add(table.key.keyOf(change), change));
      folded.forEach(
          (key, state) -> {
            if (table.fold.hasRow(state)) {
              rows.add(
                  "+I"
                      + IntStream.range(0, Model.NAMES.size())
                          .mapToObj(i -> RowValues.comparable(state, i, table.type.getTypeAt(i)))
                          .collect(Collectors.toList()));
            }
          });
    }
    assertThat(rows).containsExactlyInAnyOrderElementsOf(model.shown());
  }

  private void run(Rule rule, String format, int rounds) throws Throwable {
    random = new Random(SEED * 100 + rule.ordinal() * 10 + rounds);
    model = new Model(rule);
    begin(format);
    insert();
    for (int round = 0; round < rounds; round++) {
      List<Executable> steps =
          new ArrayList<>(
              List.of(
                  this::insertAndCrash,
                  this::update,
                  this::delete,
                  this::restore,
                  this::compactUnderAWriter,
                  (round + rule.ordinal()) % 2 == 1 ? this::truncate : this::overwrite,
                  () -> batch.pravega().scale("t", 1 + random.nextInt(3))));
      Collections.shuffle(steps, random);
      for (Executable step : steps) {
        write(changes(40));
        step.execute();
        if (rounds > 1) {
          readAll();
        }
      }
      write(changes(40));
      follow();
      readAll();
      readByKeyAndValue();
      readThePast();
      readChanges();
      lookUp();
    }
    batch.run(
        "CALL sys.compact_table('" + batch.scope() + ".t')",
        "CALL sys.expire_history('" + batch.scope() + ".t', '0 s')");
    readAll();
    write(changes(40));
    readInStreamingMode();
    follow();
    assertThat(FailOnce.remaining()).as("crashes that did not happen").isZero();
  }

  private void create(String format) throws Exception {
    batch.run(
        String.format(
            "CREATE TABLE t (%s, PRIMARY KEY (k) NOT ENFORCED) WITH ('format' = '%s', 'stream.segments' = '2', %s)",
            Model.COLUMNS, format, model.rule.options));
  }

  private void begin(String format) throws Exception {
    create(format);
    streaming.inScope(batch.scope());
    streaming.sql().streaming().checkpointing().restarts(10);
    FailOnce.arm(streaming.sql());
    follower = streaming.sql().start("SELECT fail_once(k), a, b, c, d, e FROM t");
  }

  private Object[] row(int key, List<String> columns) {
    Object[] row = new Object[Model.NAMES.size()];
    for (String name : columns) {
      int i = Model.NAMES.indexOf(name);
      int number = random.nextInt(21) - 10;
      boolean needed = model.rule == Rule.SEQUENCE && i == Model.SEQUENCE;
      if (needed || random.nextInt(4) > 0) {
        row[i] = name.equals("c") || name.equals("e") ? "v" + number : (Object) number;
      }
    }
    row[0] = key;
    return row;
  }

  private List<String> someColumns() {
    return Model.NAMES.stream()
        .filter(
            name ->
                name.equals("k")
                    || (name.equals("b") && model.rule == Rule.SEQUENCE)
                    || random.nextBoolean())
        .collect(Collectors.toList());
  }

  /** As another program writes them. */
  private List<Change> changes(int count) {
    List<Change> changes = new ArrayList<>();
    while (changes.size() < count) {
      List<String> columns = someColumns();
      Change change = new Change(row(random.nextInt(KEYS), columns));
      change.whole = random.nextInt(12) == 0;
      change.deleted = random.nextInt(8) == 0;
      change.columns = random.nextBoolean() && !change.whole ? columns : null;
      for (int i = 1; change.deleted && i < change.values.length; i++) {
        change.values[i] =
            model.rule == Rule.SEQUENCE && i == Model.SEQUENCE ? change.values[i] : null;
      }
      changes.add(change);
    }
    return changes;
  }

  private void write(List<Change> changes) {
    changes.forEach(model::apply);
    batch
        .pravega()
        .write("t", changes.size(), i -> "" + changes.get(i).key(), i -> changes.get(i).json());
  }

  /** Gives the model a row for most keys, and returns a table of them. The list may be null. */
  private String input(CatalogSession session, Model target, List<String> columns)
      throws Exception {
    List<String> lines = new ArrayList<>();
    for (int key = 0; key < KEYS; key += 1 + random.nextInt(4) / 3) {
      Change change = new Change(row(key, columns == null ? Model.NAMES : columns));
      lines.add(change.json());
      change.columns = columns;
      target.apply(change);
    }
    Path file = Files.write(Path.of(URI.create(SqlSession.newDirectory())).resolve("rows"), lines);
    session.run(
        String.format(
            "CREATE TEMPORARY TABLE in%d (%s) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '%s')",
            ++files, Model.COLUMNS, file.toUri()));
    return "in" + files;
  }

  private void insert() throws Exception {
    batch.run("INSERT INTO t SELECT * FROM " + input(batch, model, null));
    write(changes(40));
    List<String> columns = someColumns();
    String list = String.join(", ", columns);
    batch.run(
        "INSERT INTO t (" + list + ") SELECT " + list + " FROM " + input(batch, model, columns));
    noteSnapshot();
  }

  private void insertAndCrash() throws Exception {
    List<String> columns = someColumns();
    String list = String.join(", ", columns);
    String input = input(streaming, model, columns);
    FailOnce.arm(streaming.sql(), -1);
    streaming.run(
        String.format(
            "INSERT INTO t (%s) SELECT %1$s FROM %s WHERE fail_once(IF(k > 40, -1, -2)) < 0",
            list, input));
  }

  private void update() throws Exception {
    int rest = random.nextInt(3);
    batch.run("UPDATE t SET a = 7, b = -3, c = CAST(NULL AS STRING) WHERE k % 3 = " + rest);
    for (Object[] row : List.copyOf(model.rows.values())) {
      if ((Integer) row[0] % 3 == rest) {
        model.put(new Object[] {row[0], 7, -3, null, row[4], row[5]});
      }
    }
  }

  private void delete() throws Exception {
    batch.run("DELETE FROM t WHERE d > 2 OR k = 0");
    for (Object[] row : List.copyOf(model.rows.values())) {
      if (row[0].equals(0) || (row[4] != null && (Integer) row[4] > 2)) {
        model.delete((Integer) row[0]);
      }
    }
  }

  private void overwrite() throws Exception {
    Model fresh = new Model(model.rule);
    batch.run("INSERT OVERWRITE t SELECT * FROM " + input(batch, fresh, null));
    model.become(fresh);
    noteSnapshot();
  }

  private void truncate() throws Exception {
    batch.run("TRUNCATE TABLE t");
    model.become(new Model(model.rule));
  }

  private void restore() throws Exception {
    long snapshot = someSnapshot();
    batch.run("CALL sys.restore_table('" + batch.scope() + ".t', " + snapshot + ")");
    model.become(snapshots.get(snapshot));
  }

  /** Then a new reader starts at that compaction, and the follower crashes. */
  private void compactUnderAWriter() throws Exception {
    Random seeded = random;
    // How much is written depends on the machine, and the later steps must not.
    random = new Random(seeded.nextLong());
    CompletableFuture<?> compaction =
        CompletableFuture.supplyAsync(
            () -> batch.rows("CALL sys.compact_table('" + batch.scope() + ".t')"));
    do {
      write(changes(5));
    } while (!compaction.isDone());
    compaction.get();
    random = seeded;
    readInStreamingMode();
    follow();
    FailOnce.arm(streaming.sql(), KEYS);
    Change whole = new Change(row(KEYS, Model.NAMES));
    whole.values[5] = "crash" + files++;
    whole.whole = true;
    write(List.of(whole));
    follow();
  }

  private void noteSnapshot() {
    ConnectionSettings settings = ConnectionSettings.of(batch.pravega().controllerUri().toString());
    try (PravegaConnection connection = PravegaConnection.open(settings);
        History history = new History(connection, StreamName.of(batch.scope(), "t"))) {
      List<Long> ids = new ArrayList<>();
      history.past(history.state(true)).snapshots(entry -> ids.add(entry.id()));
      snapshots.put(ids.get(ids.size() - 1), model.copy());
    }
  }

  private long someSnapshot() {
    return List.copyOf(snapshots.keySet()).get(random.nextInt(snapshots.size()));
  }

  private void readAll() {
    assertThat(batch.rows("SELECT * FROM t")).containsExactlyInAnyOrderElementsOf(model.shown());
  }

  private void readByKeyAndValue() {
    assertThat(batch.rows("SELECT e, a FROM t WHERE k >= 20 AND d > 0"))
        .containsExactlyInAnyOrderElementsOf(
            model.shown(
                row ->
                    (Integer) row[0] >= 20 && row[4] != null && (Integer) row[4] > 0
                        ? new Object[] {row[5], row[1]}
                        : null));
    assertThat(batch.rows("SELECT COUNT(*) FROM t"))
        .containsExactly("+I[" + model.rows.size() + "]");
  }

  private void readThePast() {
    long snapshot = someSnapshot();
    assertThat(
            batch.rows("SELECT * FROM t /*+ OPTIONS('scan.snapshot-id' = '" + snapshot + "') */"))
        .containsExactlyInAnyOrderElementsOf(snapshots.get(snapshot).shown());
  }

  /** Folds the events from the stream's head, as another program would. */
  private void readChanges() throws Exception {
    batch.run(
        "CREATE TEMPORARY TABLE IF NOT EXISTS events (s BIGINT METADATA FROM 'segment' VIRTUAL) LIKE `t$changes`");
    List<Row> events = new ArrayList<>();
    batch
        .sql()
        .tables()
        .executeSql(
            "SELECT k, a, b, c, d, e, row_kind, __whole, __columns, s FROM events /*+ OPTIONS('scan.parallelism' = '1') */")
        .collect()
        .forEachRemaining(events::add);
    events.sort(Comparator.comparing(event -> event.<Long>getFieldAs("s")));
    Model folded = new Model(model.rule);
    for (Row event : events) {
      Change change = new Change(Model.NAMES.stream().map(event::getField).toArray());
      change.deleted = event.getField("row_kind").equals("-D");
      change.whole = Boolean.TRUE.equals(event.getField("__whole"));
      String columns = event.getFieldAs("__columns");
      change.columns = columns == null ? null : List.of(("k," + columns).split(","));
      folded.apply(change);
    }
    assertThat(folded.shown()).containsExactlyElementsOf(model.shown());
  }

  private void lookUp() throws Exception {
    batch.run(
        "CREATE TEMPORARY TABLE IF NOT EXISTS probes (n INT, seen AS PROCTIME()) WITH ('connector' = 'datagen',"
            + " 'fields.n.kind' = 'sequence', 'fields.n.start' = '-10', 'fields.n.end' = '"
            + KEYS
            + "', 'number-of-rows' = '"
            + (KEYS + 11)
            + "')");
    String join = "FROM probes JOIN t FOR SYSTEM_TIME AS OF seen ON n = ";
    assertThat(batch.rows("SELECT k, c " + join + "k UNION ALL SELECT k + 100, e " + join + "d"))
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(
                    model.shown(row -> new Object[] {row[0], row[3]}),
                    model.shown(
                        row ->
                            row[4] == null ? null : new Object[] {(Integer) row[0] + 100, row[5]}))
                .flatMap(List::stream)
                .collect(Collectors.toList()));
  }

  private void readInStreamingMode() {
    Map<String, String> rows = new HashMap<>();
    streaming
        .rows("SELECT * FROM t /*+ OPTIONS('scan.bounded.mode' = 'latest') */")
        .forEach(change -> take(change, rows));
    assertThat(rows.values()).containsExactlyInAnyOrderElementsOf(model.shown());
  }

  private void follow() {
    Set<String> expected = Set.copyOf(model.shown());
    while (!expected.equals(Set.copyOf(followed.values()))) {
      take(follower.take(1).get(0), followed);
    }
  }

  /** A change takes back the very row that was given, or gives one that the table has had. */
  private void take(String change, Map<String, String> rows) {
    String row = change.substring(2);
    String key = row.substring(0, row.indexOf(','));
    if (change.startsWith("-")) {
      assertThat(rows.remove(key)).as(change).isEqualTo("+I" + row);
    } else {
      assertThat(model.ever.contains(row)).as("whether the table ever had %s", row).isTrue();
      assertThat(rows.put(key, "+I" + row)).as("the row before %s", change).isNull();
    }
  }
}
