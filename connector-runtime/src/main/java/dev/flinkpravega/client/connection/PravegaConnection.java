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
 * One component's channel to the controller, its sockets to segment stores, and their threads.
 *
 * <p>The Pravega client retries some calls forever and ignores interrupts in others, so every wait
 * goes through this class. Each wait has a deadline, can be interrupted, and ends when another
 * thread calls {@link #close()}. An {@code action} completes the sentence "Could not …".
 * Thread-safe.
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
   * Opens a second connection with the same credentials, even after this one is closed. They are
   * reused because a thread without the job's class loader could not load a credentials plugin.
   */
  public PravegaConnection another(Duration timeout) {
    return new PravegaConnection(settings.withTimeout(timeout), config);
  }

  /**
   * Creates daemon threads with numbered names. They do not inherit the job's context class loader,
   * which throws once the job has ended, even when a logger only prints a last stack trace.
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

  /**
   * Returns the executor for timers and short callbacks. It also runs those of the Pravega client,
   * so no task may block it.
   */
  public ScheduledExecutorService executor() {
    return executor;
  }

  ExecutorService blockingCalls() {
    return blockingCalls;
  }

  Semaphore spareThreads() {
    return spareThreads;
  }

  /**
   * Returns the connection's only instance of this class, and creates it at first use. Nothing
   * closes it, so it must hold no resource that outlives the connection's sockets.
   */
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

  /** Starts the deadline for work that may need several tries. */
  public Retries retries() {
    return new Retries(settings.timeout());
  }

  /**
   * Returns the failure for work whose {@link #retries} have run out. The message names the segment
   * store, if one is given.
   */
  public UnreachableException unreachable(
      String action, @Nullable PravegaNodeUri store, @Nullable Throwable cause) {
    return new UnreachableException(settings, action, settings.timeout(), store, cause);
  }

  private UnreachableException overdue(String action, Duration waited, @Nullable Throwable cause) {
    // If the controller itself is unreachable, the user should check that before any segment store.
    boolean controllerFailed = cause != null && Failures.isFromController(cause);
    return new UnreachableException(
        settings, action, waited, controllerFailed ? null : sockets.lostWithin(waited), cause);
  }

  /**
   * Makes an idempotent call, and retries it until the deadline while the server is unreachable.
   */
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
      // The call must not run on the caller's thread, where Netty's thread-locals would leak the
      // job's class loader.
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
   * Like {@link #request}, for a call that blocks. The call runs on another thread. If it misses
   * the deadline, this closes the connection, because nothing else can end the call.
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
      // The connection is closed and every wait has ended, so nobody needs the task.
    }
  }

  /** Calls {@code whenComplete} and drops its result. The callback must not throw. */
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
    // The client's close methods stop halfway on an interrupted thread, such as that of a cancelled
    // task.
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
