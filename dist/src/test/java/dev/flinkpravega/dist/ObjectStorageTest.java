package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Rest;
import dev.flinkpravega.localflink.Session;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("extended")
class ObjectStorageTest {
  @Test
  void spilledLogsOnS3AreReplayedExactlyAndThenRemoved() throws Exception {
    try (ObjectStore s3 = new ObjectStore();
        LocalPravega server =
            LocalPravega.builder()
                .property("controller.transaction.lease.count.min", "1000")
                .start();
        PlainClient client = new PlainClient(server);
        Deployment flink =
            new Deployment(
                s3.serve(Deployment.withJar(Flink.fromMaven()))
                    .config("execution.checkpointing.dir", ObjectStore.BUCKET + "/checkpoints")
                    .config(
                        "execution.checkpointing.savepoint-dir",
                        ObjectStore.BUCKET + "/savepoints"));
        Session first =
            flink
                .gateway()
                .openSession(
                    Map.of(
                        "execution.checkpointing.interval",
                        "1 d",
                        "execution.checkpointing.min-pause",
                        "1 d"));
        Session second = flink.openSession()) {
      Pipeline pipeline =
          new Pipeline(
              client,
              "'controller-uri' = '"
                  + server.controllerUri()
                  + "', 'sink.write-ahead.buffer-size' = '16 kb', 'sink.txn-lease-renewal.interval' = '2 s',");
      pipeline.write(20_000);
      Job job = pipeline.submit(first);
      // A savepoint that leaves the job running commits nothing, so its logs are all that there is.
      AtomicReference<String> savepoint = new AtomicReference<>();
      Deployment.await()
          .ignoreException(Rest.RefusedException.class)
          .until(
              () -> {
                savepoint.set(job.savepoint());
                return !s3.objects(".wal").isEmpty();
              });
      job.cancel();
      assertThat(savepoint.get()).startsWith(ObjectStore.BUCKET);
      Deployment.await()
          .until(
              () ->
                  client
                          .controller()
                          .listCompletedTransactions(client.stream("output"))
                          .get()
                          .size()
                      >= s3.objects(".wal").size());
      assertThat(client.readAll("output")).isEmpty();

      second.set("execution.state-recovery.path", savepoint.get());
      Job restored = pipeline.submit(second);
      pipeline.write(20_000);
      pipeline.awaitCopied(restored);
      pipeline.finish(restored);

      assertThat(flink.cluster().logs()).contains("Replaying ");
      Deployment.await().untilAsserted(() -> assertThat(s3.objects(".wal")).isEmpty());
    }
  }
}
