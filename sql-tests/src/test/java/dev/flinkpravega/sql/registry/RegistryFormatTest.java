package dev.flinkpravega.sql.registry;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.LocalRegistry;
import dev.flinkpravega.local.LocalRegistry.Codec;
import dev.flinkpravega.local.LocalRegistry.Group;
import dev.flinkpravega.sql.SqlSession;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URL;
import java.net.URLConnection;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Against the real registry, with Pravega's own serializers on the other side. */
@Tag("extended")
class RegistryFormatTest {
  private static final String FIELDS =
      "{'name':'sensor','type':'string'},{'name':'n','type':'int'},"
          + "{'name':'state','type':{'type':'enum','name':'State','symbols':['ON','OFF']}}";
  private static final String V1 = record(FIELDS);
  private static final String V2 =
      record(FIELDS + ",{'name':'unit','type':'string','default':'C'}");
  private static final String JSON_V1 =
      json("{'type':'object','properties':{'sensor':{'type':'string'}}}");
  private static final String JSON_V2 =
      json("{'type':'object','properties':{'sensor':{'type':'string'},'n':{'type':'integer'}}}");

  @RegisterExtension final SqlSession sql = new SqlSession().batch().set("parallelism.default", 1);

  private Group group;

  @BeforeEach
  void createStream() {
    sql.pravega().createStream("s", 1);
    group = LocalRegistry.shared().group(sql.pravega().scope(), "s");
  }

  @Test
  void readsAvroOfEveryCodecWhileTheSchemaGainsAField() {
    sql.pravega()
        .writeBytes(
            "s",
            group.avro(V1, Codec.NONE, json("{'sensor':'a','n':1,'state':'ON'}")),
            group.avro(V1, Codec.GZIP, json("{'sensor':'b','n':2,'state':'OFF'}")),
            group.avro(V2, Codec.SNAPPY, json("{'sensor':'ü','n':3,'state':'ON','unit':'F'}")));
    table("unit STRING NOT NULL, n BIGINT, sensor STRING, state STRING, absent INT");

    assertThat(sql.rows("SELECT * FROM s"))
        .containsExactly(
            "+I[C, 1, a, ON, null]", "+I[C, 2, b, OFF, null]", "+I[F, 3, ü, ON, null]");
    assertThat(sql.rows("SELECT state FROM s")).containsExactly("+I[ON]", "+I[OFF]", "+I[ON]");
  }

  @Test
  void readsJsonOfEveryCodecWhileTheSchemaGainsAField() {
    sql.pravega()
        .writeBytes(
            "s",
            group.json(JSON_V1, Codec.NONE, json("{'sensor':'a'}")),
            group.json(JSON_V2, Codec.GZIP, json("{'sensor':'b','n':2}")),
            group.json(JSON_V2, Codec.SNAPPY, json("{'sensor':'c','n':3}")));
    table("sensor STRING, n INT");

    assertThat(sql.rows("SELECT * FROM s")).containsExactly("+I[a, null]", "+I[b, 2]", "+I[c, 3]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Avro", "json"})
  void pravegaReadsWhatIsWrittenWithEveryCodec(String format) throws Exception {
    table("sensor STRING NOT NULL, n INT NOT NULL", "pravega-registry.format=" + format);

    sql.run(
        Stream.of("none", "gzip", "snappy")
            .map(
                codec ->
                    String.format(
                        "INSERT INTO s /*+ OPTIONS('pravega-registry.compression' = '%s') */ VALUES ('%1$s', 7);",
                        codec))
            .collect(Collectors.joining(" ", "EXECUTE STATEMENT SET BEGIN ", " END")));

    assertThat(readByPravega())
        .containsExactlyInAnyOrder("{sensor:none,n:7}", "{sensor:gzip,n:7}", "{sensor:snappy,n:7}");
    assertThat(sql.pravega().readAllBytes("s").stream().map(event -> event[4]).distinct())
        .hasSize(3);
    assertThat(group.schemas()).hasSize(1);
  }

  @Test
  void tableThatFitsAddsNoVersionAndAFurtherColumnAddsOneField() throws Exception {
    group.avro(V2, Codec.NONE, json("{'sensor':'a','n':1,'state':'ON','unit':'F'}"));
    table("state STRING, n INT, sensor STRING");
    sql.run("INSERT INTO s VALUES ('OFF', 1, 'a')");
    assertThat(group.schemas()).containsExactly(V2);

    table("state STRING, n INT, sensor STRING, note STRING");
    sql.run("INSERT INTO s VALUES ('ON', 2, 'b', 'new')");

    assertThat(group.schemas())
        .containsExactly(
            V2,
            V2.replaceAll(
                "]}$", json(",{'name':'note','type':['null','string'],'default':null}]}")));
    assertThat(readByPravega())
        .containsExactly(
            "{sensor:a,n:1,state:OFF,unit:C}", "{sensor:b,n:2,state:ON,unit:C,note:new}");
  }

  @Test
  void whatTheGroupDoesNotAllowIsRefusedWithTheReason() {
    group.avro(V1, Codec.NONE, json("{'sensor':'a','n':1,'state':'ON'}"));
    table("sensor STRING, n STRING, state STRING");
    assertThat(failureOf(() -> sql.run("INSERT INTO s VALUES ('a', 'one', 'ON')")))
        .contains("compatibility policy forbids");
    table("sensor STRING, n INT, state STRING");
    assertThat(failureOf(() -> sql.run("INSERT INTO s VALUES ('a', CAST(NULL AS INT), 'ON')")))
        .contains("Field 'n' is NULL");
    table("n INT", "pravega-registry.format=Json");
    assertThat(failureOf(() -> sql.run("INSERT INTO s VALUES (1)")))
        .contains("Set 'pravega-registry.format'");
    table("`a b` INT");
    assertThat(failureOf(() -> sql.run("INSERT INTO s VALUES (1)"))).contains("unlike 'a b'");
    assertThat(sql.pravega().readAllBytes("s")).isEmpty();
  }

  @Test
  @Tag("every-flink")
  void badEventsCanBeSkippedButAMissingRegistryOrGroupCannot() {
    byte[] good = group.avro(V1, Codec.NONE, json("{'sensor':'a','n':1,'state':'ON'}"));
    sql.pravega()
        .writeBytes(
            "s",
            "{}".getBytes(UTF_8),
            new byte[] {1, 0, 0, 0, 99, 0},
            Arrays.copyOf(good, 6),
            Arrays.copyOf(good, good.length + 3));
    String skip = "scan.on-decode-error=skip";

    table("n INT", skip);
    assertThat(sql.rows("SELECT * FROM s")).containsExactly("+I[1]");
    table("n INT", skip, "pravega-registry.group-id=other");
    assertThat(failureOf(() -> sql.rows("SELECT * FROM s"))).contains("no such group");
    String nobody = "http://localhost:" + ChildProcess.freePort();
    table("n INT", skip, "pravega-registry.uri=" + nobody, "connection.timeout=3 s");
    assertThat(failureOf(() -> sql.rows("SELECT * FROM s")))
        .contains("schema registry at " + nobody);
  }

  @Test
  @Tag("every-flink")
  void aReaderWaitsForARegistryThatIsDownAndDropsNothing() throws Exception {
    sql.pravega()
        .writeBytes("s", group.avro(V1, Codec.NONE, json("{'sensor':'a','n':1,'state':'ON'}")));
    AtomicInteger calls = new AtomicInteger();
    HttpServer front =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    front.createContext(
        "/",
        exchange -> {
          if (calls.incrementAndGet() <= 4) {
            exchange.sendResponseHeaders(calls.get() % 2 == 0 ? 503 : 429, -1);
          } else {
            URL real = LocalRegistry.shared().uri().resolve(exchange.getRequestURI()).toURL();
            URLConnection registry = real.openConnection();
            registry.setRequestProperty("Accept", "application/json");
            exchange.sendResponseHeaders(200, 0);
            registry.getInputStream().transferTo(exchange.getResponseBody());
          }
          exchange.close();
        });
    front.start();
    try {
      String uri = "http://127.0.0.1:" + front.getAddress().getPort();
      table("n INT", "scan.on-decode-error=skip", "pravega-registry.uri=" + uri);
      assertThat(sql.rows("SELECT * FROM s")).containsExactly("+I[1]");
    } finally {
      front.stop(0);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"Avro", "Json"})
  void widenedColumnsReadOldEventsAndWriteWhatOnlyTheyCanHold(String format) throws Exception {
    String option = "pravega-registry.format=" + format;
    table(
        "i INT NOT NULL, j INT, f FLOAT, d DECIMAL(4, 1), ts TIMESTAMP(3),"
            + " r ARRAY<ROW<x DECIMAL(2, 0)>>",
        option);
    sql.run(
        "INSERT INTO s SELECT 1, 2, 1.5, 100.5, TIMESTAMP '2026-01-01 00:00:00.123',"
            + " ARRAY[ROW(7)]");
    table(
        "added STRING, i BIGINT, j DOUBLE, f DOUBLE, d DECIMAL(9, 3), ts TIMESTAMP(6),"
            + " r ARRAY<ROW<x DECIMAL(5, 1), y INT>>",
        option);
    sql.run(
        "INSERT INTO s SELECT 'new', CAST(NULL AS BIGINT), 0.5, 0.1, 123456.789,"
            + " TIMESTAMP '2026-01-01 00:00:00.123456', ARRAY[ROW(1000.5, 8)]");

    assertThat(sql.rows("SELECT * FROM s"))
        .containsExactly(
            "+I[null, 1, 2.0, 1.5, 100.500, 2026-01-01T00:00:00.123, [+I[7.0, null]]]",
            "+I[new, null, 0.5, 0.1, 123456.789, 2026-01-01T00:00:00.123456, [+I[1000.5, 8]]]");
    assertThat(group.schemas()).hasSize(2);
  }

  @Test
  @Tag("every-flink")
  void inAGroupOfSeveralTypesATableWritesTheOneThatItFits() throws Exception {
    HttpRequest create =
        HttpRequest.newBuilder(
                LocalRegistry.shared()
                    .uri()
                    .resolve("/v1/groups?namespace=" + sql.pravega().scope()))
            .header("Content-Type", "application/json")
            .POST(
                BodyPublishers.ofString(
                    json(
                        "{'groupName':'s','groupProperties':{'allowMultipleTypes':true,"
                            + "'serializationFormat':{'serializationFormat':'Avro'},"
                            + "'compatibility':{'policy':'AllowAny'},'properties':{}}}")))
            .build();
    assertThat(HttpClient.newHttpClient().send(create, BodyHandlers.discarding()).statusCode())
        .isEqualTo(201);
    String alarm = record("{'name':'level','type':'int'}").replace("Reading", "Alarm");
    byte[] reading = group.avro(V1, Codec.NONE, json("{'sensor':'a','n':1,'state':'ON'}"));
    group.avro(alarm, Codec.NONE, json("{'level':1}"));

    table("sensor STRING, n INT, state STRING");
    sql.run("INSERT INTO s VALUES ('a', 1, 'ON')");
    assertThat(sql.pravega().readAllBytes("s")).containsExactly(reading);

    table("level INT, note STRING");
    assertThat(failureOf(() -> sql.run("INSERT INTO s VALUES (1, 'x')")))
        .contains("Set 'pravega-registry.type' to one of: plant.Alarm, plant.Reading.");
    table("level INT, note STRING", "pravega-registry.type=plant.Alarm");
    sql.run("INSERT INTO s VALUES (1, 'x')");
    assertThat(group.schemas()).hasSize(3).last().asString().contains("Alarm", "note");
  }

  @Test
  void upsertTableKeepsTheLatestRowOfEachKey() throws Exception {
    table("k STRING, n INT, PRIMARY KEY (k) NOT ENFORCED");

    sql.run("INSERT INTO s VALUES ('a', 1), ('b', 2)");
    sql.run("INSERT INTO s VALUES ('a', 3)");

    assertThat(sql.rows("SELECT * FROM s")).containsExactlyInAnyOrder("+I[a, 3]", "+I[b, 2]");
  }

  private void table(String columns, String... options) {
    List<String> all =
        new ArrayList<>(
            List.of(
                "format=pravega-registry",
                "pravega-registry.uri=" + LocalRegistry.shared().uri(),
                "pravega-registry.namespace=" + sql.pravega().scope(),
                "pravega-registry.group-id=s"));
    all.addAll(List.of(options));
    sql.table("s", columns, all.toArray(String[]::new));
  }

  private List<String> readByPravega() {
    return sql.pravega().readAllBytes("s").stream()
        .map(event -> group.read(event).replaceAll("[\" ]", ""))
        .collect(Collectors.toList());
  }

  private static String record(String fields) {
    return json("{'type':'record','name':'Reading','namespace':'plant','fields':[" + fields + "]}");
  }

  static String json(String singleQuoted) {
    return singleQuoted.replace('\'', '"');
  }
}
