package dev.flinkpravega.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HistoryTest {
  @Test
  void changeMustFollowItsRowOnce() {
    String row = "{\"k\":0,\"n\":0,\"v\":0,\"__deleted\":false}";
    String update = row.replace("\"v\":0", "\"v\":1");
    String twice = row.replace("\"v\":0", "\"v\":2");

    assertThat(changes(row, update)).isEmpty();
    assertThat(changes(row)).isNotEmpty();
    assertThat(changes(update, row)).isNotEmpty();
    assertThat(changes(row, twice)).isNotEmpty();
    assertThat(changes(row, update, update)).isNotEmpty();
  }

  private static List<String> changes(String... events) {
    ChangeHistory history = new ChangeHistory(new int[] {1}, false);
    Stream.of(events).forEach(event -> history.add(event.getBytes(StandardCharsets.UTF_8)));
    return history.violations();
  }

  private static final int KEYS = 3;
  private static final int ROWS = 5;

  @Test
  void keysMayInterleaveInAnyWay() {
    List<byte[]> keyByKey = new ArrayList<>();
    for (int i = 0; i < KEYS * ROWS; i++) {
      keyByKey.add(History.row(KEYS - 1 - i / ROWS, i % ROWS));
    }
    assertThat(violations(keyByKey)).isEmpty();
    assertThat(violations(whole())).isEmpty();
  }

  @Test
  void anyLostRowIsCaught() {
    for (int i = 0; i < KEYS * ROWS; i++) {
      List<byte[]> events = whole();
      events.remove(i);
      assertThat(violations(events))
          .containsExactly(
              "1 lost, 0 repeated, 0 out of order, 0 foreign",
              "key " + i % KEYS + " lacks 1 from row " + i / KEYS);
    }
  }

  @Test
  void anyRepeatedRowIsCaughtWhereverItLands() {
    for (int i = 0; i < KEYS * ROWS; i++) {
      for (int place = i; place <= KEYS * ROWS; place++) {
        List<byte[]> events = whole();
        events.add(place, events.get(i));
        assertThat(violations(events)).startsWith("0 lost, 1 repeated, 0 out of order, 0 foreign");
      }
    }
  }

  @Test
  void anySwapWithinAKeyIsCaught() {
    for (int i = 0; i < KEYS * (ROWS - 1); i++) {
      List<byte[]> events = whole();
      Collections.swap(events, i, i + KEYS);
      assertThat(violations(events)).startsWith("0 lost, 0 repeated, 1 out of order, 0 foreign");
    }
  }

  @Test
  void repeatDoesNotMakeUpForALoss() {
    List<byte[]> events = whole();
    events.set(KEYS, events.get(0));
    assertThat(violations(events)).startsWith("1 lost, 1 repeated, 0 out of order, 0 foreign");
  }

  @Test
  void emptyOutputHasLostEverything() {
    assertThat(violations(List.of())).startsWith("15 lost, 0 repeated, 0 out of order, 0 foreign");
  }

  @Test
  void rowsThatWereNeverWrittenAreCaught() {
    List<byte[]> events = whole();
    events.add(History.row(KEYS, 0));
    events.add(History.row(0, ROWS));
    events.add("{\"k\":0,\"n\":null}".getBytes(UTF_8));
    events.add(new byte[0]);
    assertThat(violations(events)).startsWith("0 lost, 0 repeated, 0 out of order, 4 foreign");
  }

  private static List<byte[]> whole() {
    List<byte[]> events = new ArrayList<>();
    for (int i = 0; i < KEYS * ROWS; i++) {
      events.add(History.row(i % KEYS, i / KEYS));
    }
    return events;
  }

  private static List<String> violations(List<byte[]> events) {
    History history = new History(new int[] {ROWS, ROWS, ROWS});
    events.forEach(history::add);
    return history.violations();
  }
}
