package dev.flinkpravega.sql.options;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;
import org.jspecify.annotations.Nullable;

/** Reads options regardless of case and spacing. The error for a bad value names its option. */
@Internal
public final class OptionReader {
  /**
   * The longest duration that fits into a long of milliseconds. Flink parses longer ones, which
   * neither it nor Pravega can use.
   */
  public static final Duration LONGEST = Duration.ofMillis(Long.MAX_VALUE);

  private final ReadableConfig config;

  public OptionReader(ReadableConfig config) {
    this.config = config;
  }

  @SuppressWarnings("AnnotateFormatMethod") // We do not depend on Error Prone's annotations.
  public static ValidationException refusal(String format, @Nullable Object... arguments) {
    return new ValidationException(String.format(format, arguments));
  }

  /** Splits a list at {@code ;} or {@code ,}, strips each item, and drops empty ones. */
  public static List<String> items(String list) {
    return Arrays.stream(list.split("[;,]"))
        .map(String::strip)
        .filter(item -> !item.isEmpty())
        .collect(Collectors.toUnmodifiableList());
  }

  /**
   * Whether the user set the option. A blank value counts as unset, so that a hint can unset one.
   */
  public boolean has(ConfigOption<?> option) {
    return config.getOptional(option).filter(value -> !value.toString().isBlank()).isPresent();
  }

  /** The given value, or else the default. */
  <T> Optional<T> value(ConfigOption<T> option) {
    return Optional.ofNullable(has(option) ? config.get(option) : option.defaultValue());
  }

  /** The value of an option that has a default. */
  public <T> T get(ConfigOption<T> option) {
    return parse(option, value -> value).orElseThrow();
  }

  public Optional<String> text(ConfigOption<String> option) {
    return value(option).map(String::strip);
  }

  /** Converts the value. The parser throws an {@link IllegalArgumentException} for a bad one. */
  public <T, R> Optional<R> parse(ConfigOption<T> option, Function<T, R> parser) {
    try {
      return value(option).map(OptionReader::countable).map(parser);
    } catch (IllegalArgumentException e) {
      // The cause is left out: clients show only the innermost message, which lacks the option.
      throw refusal("Invalid value for '%s'. %s", option.key(), e.getMessage());
    }
  }

  /**
   * Returns the value after checking it with a builder's setter, so that a bad value is refused as
   * soon as the table is defined.
   */
  public <T> Optional<T> acceptedBy(ConfigOption<T> option, Consumer<T> setter) {
    return parse(
        option,
        value -> {
          setter.accept(value);
          return value;
        });
  }

  static <T> T countable(T value) {
    if (value instanceof Duration && ((Duration) value).compareTo(LONGEST) > 0) {
      throw new IllegalArgumentException("It may be at most " + LONGEST.toDays() + " d.");
    }
    return value;
  }

  public Optional<Integer> positive(ConfigOption<Integer> option) {
    return parse(
        option,
        number -> {
          if (number <= 0) {
            throw new IllegalArgumentException("It must be positive, not " + number + ".");
          }
          return number;
        });
  }

  /**
   * Returns the listed word that the value spells. Case is ignored, and underscores and spaces
   * count as hyphens.
   */
  public Optional<String> word(ConfigOption<String> option, List<String> words) {
    return parse(
        option,
        text -> {
          String word = spelling(text);
          if (!words.contains(word)) {
            throw new IllegalArgumentException(
                "'" + text + "' is not one of: " + String.join(", ", words) + ".");
          }
          return word;
        });
  }

  /** Returns the enum constant that the option names. The option must have a default. */
  public <E extends Enum<E>> E constant(ConfigOption<String> option, Class<E> type) {
    List<E> constants = List.of(type.getEnumConstants());
    List<String> words =
        constants.stream().map(constant -> spelling(constant.name())).collect(Collectors.toList());
    return constants.get(words.indexOf(word(option, words).orElseThrow()));
  }

  public static String spelling(String text) {
    return text.strip().toLowerCase(Locale.ROOT).replaceAll("[_\\s]+", "-");
  }
}
