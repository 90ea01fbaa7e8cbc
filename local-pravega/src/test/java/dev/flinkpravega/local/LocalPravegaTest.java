package dev.flinkpravega.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.pravega.client.ClientConfig;
import io.pravega.client.admin.StreamManager;
import io.pravega.shared.security.auth.DefaultCredentials;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("extended")
class LocalPravegaTest {
  @Test
  void securedServerChecksPasswords() {
    try (LocalPravega pravega = LocalPravega.builder().secured().start();
        PlainClient client = new PlainClient(pravega)) {
      client.createStream("s", 1);
      client.write("s", "secret");
      assertThat(client.readAll("s")).containsExactly("secret");

      ClientConfig guess =
          pravega
              .clientConfig(List.of(pravega.controllerUri().getPort()))
              .credentials(new DefaultCredentials("guess", "admin"))
              .build();
      try (StreamManager streams = StreamManager.create(guess)) {
        assertThatThrownBy(() -> streams.createScope("x")).hasMessageContaining("UNAUTHENTICATED");
      }
    }
  }

  @Test
  void pausedServerAnswersOnceResumed() {
    assertSurvivesPause(LocalPravega.shared(), Duration.ofSeconds(1));
  }

  @Test
  @Tag("slow")
  void serverOutlivesAPauseLongerThanUsualZooKeeperSessions() {
    try (LocalPravega pravega = LocalPravega.builder().start()) {
      assertSurvivesPause(pravega, Duration.ofSeconds(70));
    }
  }

  @Test
  void pausedServerEndsWhenItsParentIsKilled(@TempDir Path directory) {
    ProcessBuilder command =
        new ProcessBuilder(
            ChildProcess.jdkProgram("java"),
            "-cp",
            System.getProperty("java.class.path"),
            Parent.class.getName());
    try (ChildProcess parent = ChildProcess.start("parent", command, directory.resolve("log"))) {
      parent.await("start Pravega", Duration.ofMinutes(2), () -> parent.log().contains("paused"));
      int port = Integer.parseInt(parent.log().replaceAll("(?s).*port (\\d+) paused.*", "$1"));
      assertThat(ChildProcess.isListening(port)).isTrue();

      ProcessHandle.of(parent.pid()).orElseThrow().destroyForcibly();

      await().atMost(Duration.ofMinutes(1)).until(() -> !ChildProcess.isListening(port));
    }
  }

  private static void assertSurvivesPause(LocalPravega pravega, Duration pause) {
    try (PlainClient client = new PlainClient(pravega)) {
      client.createStream("s", 1);
      client.write("s", "before");
      pravega.pause();
      CompletableFuture<Void> write = CompletableFuture.runAsync(() -> client.write("s", "during"));
      try {
        await().during(pause).atMost(pause.plusMinutes(1)).until(() -> !write.isDone());
      } finally {
        pravega.resume();
      }
      write.join();
      client.scale("s", 2);
      client.write("s", "after");
      assertThat(client.readAll("s")).containsExactly("before", "during", "after");
    }
  }

  static final class Parent {
    public static void main(String[] args) throws InterruptedException {
      LocalPravega pravega = LocalPravega.builder().start();
      pravega.pause();
      System.out.println("port " + pravega.controllerUri().getPort() + " paused");
      Thread.currentThread().join();
    }
  }
}
