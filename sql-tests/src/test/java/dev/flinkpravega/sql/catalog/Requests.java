package dev.flinkpravega.sql.catalog;

import dev.flinkpravega.client.connection.PravegaConnection;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.AbstractAppender;
import org.apache.logging.log4j.core.config.LoggerConfig;
import org.apache.logging.log4j.core.config.Property;

/** Notes the requests that this JVM makes in one scope, as the connector logs them. */
final class Requests extends AbstractAppender implements AutoCloseable {
  private static final String LOGGER = PravegaConnection.class.getName();
  private static final int TOGETHER = 8;

  private final LoggerContext logging = LoggerContext.getContext(false);
  private final String scope;
  private final Queue<String> made = new ConcurrentLinkedQueue<>();
  private final Map<String, CountDownLatch> gates = new ConcurrentHashMap<>();
  private final Set<String> alone = ConcurrentHashMap.newKeySet();

  /** The first request with each of these words is held until several more are under way. */
  Requests(String scope, String... held) {
    super("requests", null, null, false, Property.EMPTY_ARRAY);
    this.scope = scope;
    List.of(held).forEach(words -> gates.put(words, new CountDownLatch(TOGETHER)));
    start();
    LoggerConfig logger = new LoggerConfig(LOGGER, Level.TRACE, false);
    logger.addAppender(this, Level.TRACE, null);
    logging.getConfiguration().addLogger(LOGGER, logger);
    logging.updateLoggers();
  }

  @Override
  public void append(LogEvent event) {
    String request = event.getMessage().getFormattedMessage();
    if (request.contains(scope)) {
      made.add(request);
      gates.forEach(
          (words, gate) -> {
            if (request.contains(words) && !alone.contains(words) && !passes(gate)) {
              alone.add(words);
            }
          });
    }
  }

  private static boolean passes(CountDownLatch gate) {
    gate.countDown();
    try {
      return gate.await(15, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  List<String> made() {
    return List.copyOf(made);
  }

  /** The words whose requests went one after another, or were not made. */
  List<String> notSideBySide() {
    return gates.keySet().stream()
        .filter(words -> alone.contains(words) || gates.get(words).getCount() > 0)
        .collect(Collectors.toList());
  }

  @Override
  public void close() {
    logging.getConfiguration().removeLogger(LOGGER);
    logging.updateLoggers();
    stop();
  }
}
