package dev.flinkpravega.client.table;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class ConditionalUpdateTest {
  private final List<Integer> asked = new ArrayList<>();
  private Integer stored = 1;
  private int version;
  private int rivals;
  private boolean losesReplies;

  @Test
  void changeIsDecidedAgainAfterEachRival() {
    rivals = 2;
    assertThat(run(value -> ConditionalUpdate.set(value.orElseThrow() * 10))).contains(30);
    assertThat(asked).containsExactly(1, 2, 3);
    assertThat(stored).isEqualTo(30);
  }

  @Test
  void changeWhoseReplyWasLostMeetsItsOwnResult() {
    losesReplies = true;
    assertThat(
            run(value -> value.isEmpty() ? ConditionalUpdate.none() : ConditionalUpdate.remove()))
        .isEmpty();
    assertThat(asked).containsExactly(1, null);
    assertThat(version).isEqualTo(1);
  }

  private Optional<Integer> run(Function<Optional<Integer>, ConditionalUpdate<Integer>> decide) {
    return ConditionalUpdate.run(
            () -> read().as(Integer::valueOf, String::valueOf),
            value -> {
              asked.add(value.orElse(null));
              return decide.apply(value);
            },
            IllegalStateException::new)
        .value();
  }

  private Versioned<String> read() {
    Optional<String> value = Optional.ofNullable(stored).map(String::valueOf);
    int seen = version;
    return new Versioned<>() {
      @Override
      public Optional<String> value() {
        return value;
      }

      @Override
      public Optional<Versioned<String>> set(String next) {
        if (rivals-- > 0) {
          stored++;
          version++;
        }
        if (seen != version) {
          return Optional.empty();
        }
        stored = next == null ? null : Integer.valueOf(next);
        version++;
        return losesReplies ? Optional.empty() : Optional.of(read());
      }
    };
  }
}
