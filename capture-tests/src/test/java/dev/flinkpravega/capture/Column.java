package dev.flinkpravega.capture;

import java.util.List;
import java.util.Random;

/** A type of PostgreSQL, the Flink type that takes it, and values to try. */
final class Column {
  static final List<Column> ALL =
      List.of(
          of("boolean", "BOOLEAN", "true", "false"),
          of("bit(1)", "BOOLEAN", "1", "0"),
          of("smallint", "SMALLINT", "-32768", "0", "32767"),
          of("integer", "INT", "-2147483648", "1234", "2147483647"),
          of("bigint", "BIGINT", "-9223372036854775808", "1234", "9223372036854775807"),
          of("real", "FLOAT", "0.1", "-3.4e38", "NaN", "Infinity"),
          of("double precision", "DOUBLE", "0.1", "1e-300", "NaN", "Infinity", "-Infinity"),
          of("numeric(8, 2)", "DECIMAL(8, 2)", "-3036.89", "0", "999999.99").sent("base64(2)"),
          of("numeric(10, 0)", "BIGINT", "1234", "-2658824", "9999999999").sent("base64(0)"),
          of("numeric(38, 9)", "DECIMAL(38, 12)", "-12345678901234567890.123456789", "1e-9")
              .sent("base64(9)"),
          of("numeric", "DECIMAL(30, 10)", "1.5", "1000", "-0.0000000001"),
          of("money", "DECIMAL(19, 2)", "12.50", "-0.01").sent("base64(2)").selected("%s::numeric"),
          of("text", "STRING", "", "1234", "Zoë \uD83D\uDE00", "a \"b\" \\ \n\t", "null"),
          of("varchar(10)", "VARCHAR(10)", "a", "+123"),
          of("char(4)", "CHAR(4)", "a", "abcd"),
          of("bytea", "BYTES", "", "\\x00ff10", "abcd"),
          of("date", "DATE", "2026-01-02", "1969-12-31", "1970-01-01", "1600-02-29", "9999-12-31"),
          of("time", "TIME(3)", "00:00:00", "00:00:01.5", "23:59:59.999999").sent("micros"),
          of("time(3)", "TIME(3)", "00:00:00", "03:04:05.678").sent("millis"),
          of("timetz", "STRING", "03:04:05+02").selected("(%s AT TIME ZONE 'UTC')::time || 'Z'"),
          of(
                  "timestamp",
                  "TIMESTAMP(6)",
                  "2026-01-02 03:04:05.678901",
                  "1975-06-01 00:00:00",
                  "1969-12-31 23:59:59.999999",
                  "9999-12-31 23:59:59")
              .sent("micros"),
          of("timestamp", "TIMESTAMP(3)", "2026-01-02 03:04:05.678901", "1990-01-01 00:00:00")
              .selected("date_trunc('milliseconds', %s)"),
          of("timestamp(3)", "TIMESTAMP(3)", "2026-01-02 03:04:05.678", "1900-01-01 00:00:00")
              .sent("millis"),
          of("timestamp(0)", "TIMESTAMP(0)", "2026-01-02 03:04:05").sent("millis"),
          of("timestamptz", "TIMESTAMP_LTZ(6)", "2026-01-02 03:04:05.678901+02", "1960-01-01 UTC"),
          of("interval", "BIGINT", "1 day 00:00:01.5", "-1 hour")
              .selected("(extract(epoch FROM %s) * 1000000)::bigint"),
          of("uuid", "STRING", "b68a35a7-0000-35b3-af2a-ae46edb4545a"),
          of("json", "STRING", "{\"a\":  [1, 2.50]}", "3"),
          of("jsonb", "STRING", "{\"a\": {\"b\": null}}", "\"x\""),
          of("xml", "STRING", "<a b=\"c\">d</a>"),
          of("mood", "STRING", "calm", "cross"),
          of("inet", "STRING", "192.0.2.1/24"),
          of("int4range", "STRING", "[1,5)"),
          of("integer[]", "ARRAY<INT>", "{}", "{1,NULL,-3}"),
          of("bigint[]", "ARRAY<BIGINT>", "{9223372036854775807}"),
          of("text[]", "ARRAY<STRING>", "{}", "{a,\"b,c\",NULL}"),
          of("date[]", "ARRAY<DATE>", "{2026-01-02,1969-12-31}"),
          of("boolean[]", "ARRAY<BOOLEAN>", "{true,false}").neverNull(),
          of("float8[]", "ARRAY<DOUBLE>", "{0.1,-2}", "{}").neverNull(),
          of("numeric(6, 2)[]", "ARRAY<DECIMAL(6, 2)>", "{1.5,-3036.89}")
              .sent("base64(2)")
              .neverNull(),
          of("timestamp[]", "ARRAY<TIMESTAMP(6)>", "{1975-06-01 03:04:05.678901}")
              .sent("micros")
              .neverNull());

  final String postgres;
  final String flink;

  /** What the table must say of this column if events have no schema; empty if nothing. */
  String encoding = "";

  /** The expression that gives, in PostgreSQL, what the table should have. */
  String selection = "%s";

  private final List<String> values;
  private boolean nullable = true;

  private Column(String postgres, String flink, List<String> values) {
    this.postgres = postgres;
    this.flink = flink;
    this.values = values;
  }

  private static Column of(String postgres, String flink, String... values) {
    return new Column(postgres, flink, List.of(values));
  }

  private Column sent(String as) {
    encoding = as;
    return this;
  }

  private Column selected(String expression) {
    selection = expression;
    return this;
  }

  /** For arrays whose NULL in an update is refused, since it may be a large value. */
  private Column neverNull() {
    nullable = false;
    return this;
  }

  String name() {
    return "c" + ALL.indexOf(this) + "_" + postgres.replaceAll("\\W.*", "");
  }

  /** Goes through the values and NULL as the number grows. */
  String literal(int number) {
    int index = number % (values.size() + (nullable ? 1 : 0));
    return index == values.size() ? "NULL" : "'" + values.get(index) + "'";
  }

  String literal(Random random) {
    return literal(random.nextInt(60));
  }
}
