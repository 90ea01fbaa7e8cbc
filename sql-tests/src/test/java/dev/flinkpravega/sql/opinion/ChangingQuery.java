package dev.flinkpravega.sql.opinion;

import java.util.List;
import java.util.Random;

/** A random query of (k, e, a) over {@link ChangingInputs}, and a key that its final rows have. */
final class ChangingQuery {
  /** What a query does last. */
  enum Step {
    JOIN_WITH_CONDITION,
    NEW_KEY,
    HINTS,
    LOOKUP,
    AGGREGATE,
    TOP_WITH_PLACE,
    JOIN,
    FILTER,
    TOP,
    TOP_BY_PLACE,
    TWICE,
    FULL_JOIN,
    EXISTS,
    TOP_OF_GROUPS
  }

  private static final String SKIP = "dirty /*+ OPTIONS('scan.on-decode-error' = 'skip') */";
  private static final String AS_OF = " FOR SYSTEM_TIME AS OF l.p";
  private static final List<String> TABLES = List.of("upserts", "packed", "captured", "retracts");

  /** Each leaves k and e unique, so any step can follow. */
  private static final List<Step> INNER =
      List.of(
          Step.JOIN_WITH_CONDITION,
          Step.NEW_KEY,
          Step.LOOKUP,
          Step.AGGREGATE,
          Step.JOIN,
          Step.FILTER,
          Step.TOP,
          Step.TWICE,
          Step.EXISTS);

  final Step last;
  final String text;
  final List<String> key;
  private final Random random;

  /** Whether it has an outer join with a further condition. */
  boolean mayBeRefusedInMiniBatches;

  /** A plain query has no step but the last, and k alone as its key if it can. */
  ChangingQuery(Step last, boolean plain, Random random) {
    this.last = last;
    this.random = random;
    String drawn;
    do {
      mayBeRefusedInMiniBatches = false;
      drawn = apply(last, input(plain ? 0 : random.nextInt(3)));
      // Flink finds no plan for some queries that have both, whatever the tables.
    } while (drawn.contains("EXISTS") && drawn.contains(AS_OF));
    text = drawn;
    key =
        last == Step.TOP_OF_GROUPS || (!plain && random.nextInt(8) == 0)
            ? List.of("k", "e")
            : List.of("k");
  }

  /** Files take no hints of ours, and in batch mode a lookup is a join. */
  String overFiles() {
    return text.replace(SKIP, "dirty").replace(AS_OF, "");
  }

  private String input(int depth) {
    return depth == 0 ? pick(TABLES) : "(" + apply(pick(INNER), input(depth - 1)) + ")";
  }

  private String apply(Step step, String in) {
    int bound = 3 + random.nextInt(ChangingInputs.KEYS - 5);
    String outer = pick(List.of("", "", "LEFT "));
    String joined = "SELECT l.k, l.e, COALESCE(MOD(l.a + r.a, 12), 0) AS a FROM ";
    switch (step) {
      case FILTER:
        return f(
            "SELECT k, e, a FROM %s WHERE %s %s %d",
            in, pick(List.of("a", "e", "k")), sign(), bound);
      case NEW_KEY:
        return "SELECT e AS k, k AS e, a FROM " + in;
      case JOIN:
        return f(
            "%s%s l %sJOIN %s r ON l.%s = r.k",
            joined, in, outer, other(), pick(List.of("k", "a")));
      case JOIN_WITH_CONDITION:
        mayBeRefusedInMiniBatches |= !outer.isEmpty();
        return f(
            "%s%s l %sJOIN %s r ON l.k = r.k AND l.a %s r.a", joined, in, outer, other(), sign());
      case FULL_JOIN:
        return f(
            "SELECT COALESCE(l.k, r.k, 0) AS k, COALESCE(l.e, -1) AS e, COALESCE(r.a, -1) AS a FROM %s l FULL JOIN %s r ON l.k = r.k",
            in, other());
      case EXISTS:
        return f(
            "SELECT k, e, a FROM %s l WHERE %sEXISTS (SELECT 1 FROM %s r WHERE r.k = l.k AND r.a %s l.a)",
            in, pick(List.of("", "NOT ")), other(), sign());
      case LOOKUP:
        return f(
            "%s(SELECT *, PROCTIME() AS p FROM %s) l %sJOIN fixed%s r ON %s",
            joined,
            in,
            outer,
            AS_OF,
            pick(List.of("l.k = r.k AND l.a > r.a", "l.a = r.k", "l.a = r.k AND r.a > 3")));
      case AGGREGATE:
        return f(
            "SELECT a AS k, MIN(e) AS e, %s AS a FROM %s GROUP BY a%s",
            pick(List.of("COUNT(*)", "SUM(k)", "MAX(k)")),
            in,
            pick(List.of("", " HAVING COUNT(*) < 2")));
      case TWICE:
        return f(
            "SELECT k, e, a FROM %s WHERE a < %d UNION ALL SELECT k, e, a - 1 FROM %1$s WHERE a >= %2$d",
            in, bound);
      case HINTS:
        return f(
            "SELECT k, e, k AS a FROM %s UNION ALL SELECT k + 100, k + 100, a FROM %1$s", SKIP);
      case TOP:
        return top(
            "k, e, a", in, pick(List.of("", "PARTITION BY a ")), pick(List.of("= 1", "<= 4")));
      case TOP_WITH_PLACE:
        return top("k, e, place AS a", in, "", pick(List.of("<= 5", "<= 20")));
      case TOP_BY_PLACE:
        return top("place AS k, k AS e, a", in, "", "<= " + bound);
      default:
        return top("a AS k, place AS e, k AS a", in, "PARTITION BY a ", "<= 2");
    }
  }

  private String top(String columns, String in, String groups, String places) {
    String order = groups.isEmpty() ? pick(List.of("a DESC, k", "a, k", "e")) : "e";
    return f(
        "SELECT %s FROM (SELECT k, e, a, ROW_NUMBER() OVER (%sORDER BY %s) AS place FROM %s) WHERE place %s",
        columns, groups, order, in, places);
  }

  private String other() {
    return input(random.nextInt(4) / 3);
  }

  private String sign() {
    return pick(List.of("<", ">="));
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static String f(String pattern, Object... parts) {
    return String.format(pattern, parts);
  }
}
