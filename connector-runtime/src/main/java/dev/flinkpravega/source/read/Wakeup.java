package dev.flinkpravega.source.read;

import java.util.concurrent.CompletableFuture;

/** Lets other threads tell the task's thread that there is work. No signal is lost. */
final class Wakeup {
  private CompletableFuture<Void> signalled = new CompletableFuture<>();

  void signal() {
    future().complete(null);
  }

  /** Call this before looking for work, not after. */
  synchronized void clear() {
    if (signalled.isDone()) {
      signalled = new CompletableFuture<>();
    }
  }

  synchronized CompletableFuture<Void> future() {
    return signalled;
  }
}
