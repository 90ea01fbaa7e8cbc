package dev.flinkpravega.benchmarks;

import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AnswerTest {
  @Test
  void publishedAnswerAllowsOtherDigitsOfAQuotientButNoOtherCent() {
    Answer published = answer("a|300|25.58|15.4865458");
    answer("a|300.00|25.575155|15.486546").requirePublished(published, "query");
    for (Answer wrong :
        List.of(
            answer("a|300.01|25.575155|15.486546"),
            answer("a|300.00|25.574|15.486546"),
            answer("a|300.00|25.575155|15.486547"),
            answer("a|null|25.575155|15.486546"),
            answer("b|300.00|25.575155|15.486546"),
            answer("a|300.00|25.575155"),
            answer())) {
      assertThatIllegalStateException()
          .isThrownBy(() -> wrong.requirePublished(published, "query"));
    }
  }

  @Test
  void contendersMustGiveTheSameRowsInAnyOrder() {
    Answer first = answer("a|1.000", "b|2.000");
    answer("b|2.000", "a|1.000").requireSameAs(first, "query");
    for (Answer wrong :
        List.of(answer("a|1.000"), answer("a|1.000", "a|1.000"), answer("a|1.000", "b|2.001"))) {
      assertThatIllegalStateException().isThrownBy(() -> wrong.requireSameAs(first, "query"));
    }
  }

  private static Answer answer(String... rows) {
    return new Answer(
        Stream.of(rows).map(row -> List.of(row.split("\\|", -1))).collect(Collectors.toList()));
  }
}
