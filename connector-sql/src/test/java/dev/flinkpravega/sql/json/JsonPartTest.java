package dev.flinkpravega.sql.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;

class JsonPartTest {
  private static final ObjectMapper JACKSON = new ObjectMapper(JsonRecords.JSON.copy());
  private static final List<String> TEXTS =
      List.of(
          "", "a", "]},:", "\\\"", "\\\\", "\\u00e9\\n", "é\uD83D\uDE00", "\t", "\\ud83d\\ude00");
  private static final List<String> ATOMS = List.of("null", "true", "false", "0", "-1.50", "2e3");
  private static final List<String> SPACES = List.of("", "", " ", "\r\n\t");

  private final Random random = new Random(3);

  @Test
  void anEventHasThePartsThatJacksonFindsInIt() throws IOException {
    for (int round = 0; round < 3000; round++) {
      String text = pick(SPACES) + container(true, 0) + pick(SPACES);
      text += round % 10 == 0 ? container(true, 0) : "";
      byte[] event = ((round % 7 == 0 ? "\uFEFF" : "") + text).getBytes(UTF_8);

      List<JsonPart> parts = JsonPart.records(event, false);
      try (MappingIterator<JsonNode> records =
          JACKSON.readerFor(JsonNode.class).readValues(event)) {
        List<JsonNode> expected = records.readAll();
        assertThat(parts).as(text).hasSameSizeAs(expected);
        for (int i = 0; i < parts.size(); i++) {
          assertSame(parts.get(i), expected.get(i));
        }
      }
    }
  }

  private static void assertSame(JsonPart part, JsonNode node) throws IOException {
    assertThat(List.of(part.isObject(), part.isArray(), part.isString(), part.isNumber()))
        .isEqualTo(List.of(node.isObject(), node.isArray(), node.isTextual(), node.isNumber()));
    assertThat(part.isNull()).isEqualTo(node.isNull());
    if (node.isTextual()) {
      assertThat(part.text()).isEqualTo(node.textValue());
      return;
    }
    assertThat(JACKSON.readTree(part.text())).isEqualTo(node);
    List<String> names = new ArrayList<>();
    node.fieldNames().forEachRemaining(names::add);
    assertThat(part.names()).containsExactlyInAnyOrderElementsOf(names);
    for (String name : names) {
      assertSame(part.get(name), node.get(name));
    }
    List<JsonPart> items = part.items();
    assertThat(items).hasSize(node.isArray() ? node.size() : 0);
    for (int i = 0; i < items.size(); i++) {
      assertSame(items.get(i), node.get(i));
    }
  }

  private String container(boolean object, int depth) {
    StringJoiner members =
        new StringJoiner(",", object ? "{" : "[", pick(SPACES) + (object ? "}" : "]"));
    for (int i = random.nextInt(4); i > 0; i--) {
      String name = object ? pick(SPACES) + '"' + pick(TEXTS) + i + '"' + pick(SPACES) + ":" : "";
      members.add(name + pick(SPACES) + value(depth + 1) + pick(SPACES));
    }
    return members.toString();
  }

  private String value(int depth) {
    int kind = random.nextInt(depth < 4 ? 4 : 2);
    if (kind < 2) {
      return kind == 0 ? pick(ATOMS) : '"' + pick(TEXTS) + pick(TEXTS) + '"';
    }
    return container(kind == 2, depth);
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
