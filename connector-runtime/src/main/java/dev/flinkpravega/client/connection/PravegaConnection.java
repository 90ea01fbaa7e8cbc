package dev.flinkpravega.client.connection;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.UnrecoverableException;
import io.pravega.client.ClientConfig;
import io.pravega.client.connection.impl.ConnectionPool;
import io.pravega.client.connection.impl.ConnectionPoolImpl;
import io.pravega.client.control.impl.Controller;
import io.pravega.shared.protocol.netty.PravegaNodeUri;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One component's channel to the controller, its sockets to segment stores and their threads.
 *
 * <p>The client retries some calls for ever and ignores interrupts in others, so every wait goes
 * through this class: each has a deadline, heeds interrupts, and ends when another thread calls
 * {@link #close()}. An {@code action} completes the sentence "Could not …". Thread-safe.
 */
@Internal
@SuppressWarnings("CollectionUndefinedEquality") // Waits are told apart by identity.
public final class PravegaConnection implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PravegaConnection.class);
  private static final AtomicInteger THREADS = new AtomicInteger();

  private final ConnectionSettings settings;
  private final ClientConfig config;
  private final ScheduledExecutorService executor = new ClientExecutor();
  private final ExecutorService blockingCalls;
  private final Sockets sockets;
  private final ConnectionPool pool;
  private final ControllerClient controller;
  private final Set<CompletableFuture<?>> waits = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean closed = new AtomicBoolean();
  private final Semaphore spareThreads = new Semaphore(SideBySide.EXTRA_THREADS);
  private final Map<Class<?>, Object> attachments = new ConcurrentHashMap<>();

  private PravegaConnection(ConnectionSettings settings, ClientConfig config) {
    this.settings = settings;
    this.config = config;
    blockingCalls = Executors.newCachedThreadPool(threads("pravega-call"));
    controller = ControllerClient.open(config, settings.timeout(), executor);
    sockets = new Sockets(config, Retries.silence(settings.timeout()), executor, blockingCalls);
    pool = new ConnectionPoolImpl(config, sockets);
  }

  /** Connects lazily: this does no network I/O. */
  public static PravegaConnection open(ConnectionSettings settings) {
    String trustStore = settings.trustStore();
    if (trustStore != null && !Files.isReadable(Path.of(trustStore))) {
      throw new UnrecoverableException(
          "Cannot read '"
              + trustStore
              + "'. 'security.trust-store' must be the path of a PEM CA"
              + " certificate on every machine that runs the job.");
    }
    try {
      return new PravegaConnection(settings, settings.toClientConfig());
    } catch (IllegalArgumentException e) {
      throw new UnrecoverableException(
          "Cannot set up the connection to "
              + settings
              + ": "
              + e.getMessage()
              + ". Check 'controller-uri', and that 'security.trust-store' is a PEM CA certificate.",
          e);
    }
  }

  /**
   * A second connection with the same credentials, also after this one is closed. A plugin's could
   * not be looked up again on a thread without the job's class loader.
   */
  public PravegaConnection another(Duration timeout) {
    return new PravegaConnection(settings.withTimeout(timeout), config);
  }

  /**
   * Daemon threads with numbered names. They do not inherit the job's context class loader, which
   * throws once the job has ended, even at a logger that prints a last stack trace.
   */
  public static ThreadFactory threads(String name) {
    return task -> {
      Thread thread = new Thread(task, name + "-" + THREADS.incrementAndGet());
      thread.setDaemon(true);
      thread.setContextClassLoader(PravegaConnection.class.getClassLoader());
      return thread;
    };
  }

  public ConnectionSettings settings() {
    return settings;
  }

  /** For timers and short callbacks; it also runs the client's, so nothing may block it. */
  public ScheduledExecutorService executor() {
    return executor;
  }

  ExecutorService blockingCalls() {
    return blockingCalls;
  }

  Semaphore spareThreads() {
    return spareThreads;
  }

  /** The connection's one object of this class. It must hold nothing that outlives the sockets. */
  public <T> T attachment(Class<T> type, Supplier<T> make) {
    return type.cast(attachments.computeIfAbsent(type, same -> make.get()));
  }

  public ClientConfig config() {
    return config;
  }

  public Controller controller() {
    return controller;
  }

  public ConnectionPool pool() {
    return pool;
  }

  /** Starts the clock for work that may need several tries. */
  public Retries retries() {
    return new Retries(settings.timeout());
  }

  /** The failure of work whose {@link #retries} are over. It blames the store, if one is given. */
  public UnreachableException unreachable(
      String action, @Nullable PravegaNodeUri store, @Nullable Throwable cause) {
    return new UnreachableException(settings, action, settings.timeout(), store, cause);
  }

  private UnreachableException overdue(String action, Duration waited, @Nullable Throwable cause) {
    // While the controller itself is away, a store that is away too is not the first to look at.
    boolean controllerFailed = cause != null && Failures.isFromController(cause);
    return new UnreachableException(
        settings, action, waited, controllerFailed ? null : sockets.lostWithin(waited), cause);
  }

  /** Makes an idempotent call, again while the server is out of reach, until the deadline. */
  public <T> CompletableFuture<T> requestAsync(String action, Supplier<CompletableFuture<T>> call) {
    LOG.trace("Request: {}", action);
    CompletableFuture<T> result = new CompletableFuture<>();
    AtomicReference<@Nullable Throwable> lastFailure = new AtomicReference<>();
    waits.add(result);
    try {
      Duration firstContact = Retries.limitAtFirstContact(settings.timeout());
      if (!controller.wasReached() && firstContact.compareTo(settings.timeout()) < 0) {
        failAfter(firstContact, () -> !controller.wasReached(), action, result, lastFailure);
      }
      failAfter(settings.timeout(), () -> true, action, result, lastFailure);
      onCompletion(result, (value, failure) -> waits.remove(result));
      Retries retries = retries();
      // Not on the caller's thread: Netty's thread-locals would tie a job's class loader to it.
      executor.execute(() -> attempt(action, call, retries, result, lastFailure));
    } catch (RejectedExecutionException e) {
      waits.remove(result);
      result.completeExceptionally(closedFailure());
    }
    return result;
  }

  private void failAfter(
      Duration limit,
      BooleanSupplier condition,
      String action,
      CompletableFuture<?> result,
      AtomicReference<@Nullable Throwable> lastFailure) {
    Future<?> deadline =
        executor.schedule(
            () ->
                condition.getAsBoolean()
                    && result.completeExceptionally(overdue(action, limit, lastFailure.get())),
            limit.toMillis(),
            TimeUnit.MILLISECONDS);
    onCompletion(result, (value, failure) -> deadline.cancel(false));
  }

  private <T> void attempt(
      String action,
      Supplier<CompletableFuture<T>> call,
      Retries retries,
      CompletableFuture<T> result,
      AtomicReference<@Nullable Throwable> lastFailure) {
    if (result.isDone()) {
      return;
    }
    onCompletion(
        CompletableFuture.completedFuture(call).thenCompose(Supplier::get),
        (value, failure) -> {
          if (failure == null) {
            result.complete(value);
          } else if (Failures.isTransient(failure)) {
            lastFailure.set(failure);
            after(
                retries.nextPauseMillis(),
                () -> attempt(action, call, retries, result, lastFailure));
          } else {
            result.completeExceptionally(Failures.explain(settings, action, failure));
          }
        });
  }

  /** Waits for {@link #requestAsync}. */
  public <T> T request(String action, Supplier<CompletableFuture<T>> call) {
    return await(action, requestAsync(action, call), settings.timeout().plusSeconds(1));
  }

  /**
   * As {@link #request}, for a call that blocks. It runs on another thread; one that overruns the
   * deadline can be ended only by closing this connection, so that is done.
   */
  public <T> T call(String action, Supplier<T> call) {
    try {
      return request(action, () -> CompletableFuture.supplyAsync(call, blockingCalls));
    } catch (UnreachableException e) {
      close();
      throw e;
    }
  }

  /** Waits for work that is already under way, for at most {@code connection.timeout}. */
  public <T> T await(String action, CompletableFuture<T> future) {
    return await(action, future, settings.timeout());
  }

  public <T> T await(String action, CompletableFuture<T> future, Duration limit) {
    CompletableFuture<T> wait = future.copy();
    waits.add(wait);
    try {
      if (closed.get()) {
        wait.completeExceptionally(closedFailure());
      }
      return wait.get(limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      throw overdue(action, limit, null);
    } catch (ExecutionException e) {
      throw Failures.explain(settings, action, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new PravegaException("Could not " + action + ": interrupted.", e);
    } finally {
      waits.remove(wait);
    }
  }

  /** Runs a short task later, unless this connection is closed by then. */
  @SuppressWarnings("FutureReturnValueIgnored") // Such tasks report through futures of their own.
  public void after(long millis, Runnable task) {
    try {
      executor.schedule(task, millis, TimeUnit.MILLISECONDS);
    } catch (RejectedExecutionException e) {
      // Closed: every wait has been ended, so nobody needs the task.
    }
  }

  /** {@code whenComplete} for a callback that cannot fail, so that its result need not be kept. */
  @SuppressWarnings("FutureReturnValueIgnored")
  public static <T> void onCompletion(
      CompletableFuture<T> future, BiConsumer<T, @Nullable Throwable> callback) {
    future.whenComplete(callback);
  }

  public boolean isClosed() {
    return closed.get();
  }

  private PravegaException closedFailure() {
    return new PravegaException("The connection to " + settings + " was closed.");
  }

  @Override
  public void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    // The client's close methods give up halfway on an interrupted thread, as a cancelled task's
    // is.
    boolean interrupted = Thread.interrupted();
    try {
      waits.forEach(wait -> wait.completeExceptionally(closedFailure()));
      controller.close();
    } finally {
      executor.shutdownNow();
      blockingCalls.shutdownNow();
      pool.close();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
