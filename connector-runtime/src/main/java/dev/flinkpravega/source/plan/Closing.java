package dev.flinkpravega.source.plan;

import dev.flinkpravega.flink.FlinkInternals;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.flink.annotation.Internal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Delays the JVM's exit while an enumerator closes. Flink closes it in the background, and an
 * application's JVM would not wait for that.
 */
@Internal
public final class Closing {
  /**
   * The timeout of each step, which is short so that closing is quick even while Pravega is down.
   */
  public static final Duration STEP_WAIT = Duration.ofSeconds(3);

  private static final Logger LOG = LoggerFactory.getLogger(Closing.class);
  private static final Duration EXIT_WAIT = STEP_WAIT.multipliedBy(3);

  private Closing() {}

  /** Runs the work on this thread, and makes a JVM that exits meanwhile wait for it. */
  public static void beforeExit(Runnable work) {
    CountDownLatch done = new CountDownLatch(1);
    Runnable removeHook =
        FlinkInternals.onShutdown(
            () -> {
              if (!done.await(EXIT_WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
                LOG.warn("A source's reader group or its row in sys.readers is left behind.");
              }
            },
            "Pravega source",
            LOG);
    try {
      work.run();
    } finally {
      done.countDown();
      removeHook.run();
    }
  }
}
