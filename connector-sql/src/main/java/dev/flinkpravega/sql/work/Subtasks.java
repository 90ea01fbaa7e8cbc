package dev.flinkpravega.sql.work;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.flink.HostJob;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.flink.api.common.JobInfo;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.metrics.MetricGroup;

/**
 * Runs a task's parts in a job's subtasks. The task's thread calls {@link #run}, and Flink's
 * coordinator thread delivers the subtasks' messages.
 */
final class Subtasks implements Workers {
  private static final Message.Kind END = Message.Kind.END;
  private static final String LOST =
      "A subtask failed or was restarted, so the work stopped. Nothing was lost; run it again.";

  private final SplitEnumeratorContext<?> context;
  private final JobInfo job;
  private final BlockingQueue<Map.Entry<Integer, Message>> inbox = new LinkedBlockingQueue<>();

  // Guarded by this.
  private final Set<Integer> ready = new HashSet<>();
  private long round;

  private final int count;

  Subtasks(SplitEnumeratorContext<?> context) {
    this.context = context;
    job = HostJob.info(context);
    count = context.currentParallelism();
  }

  synchronized void joined(int subtask) {
    ready.add(subtask);
    notifyAll();
  }

  synchronized void lost(int subtask) {
    ready.remove(subtask);
    received(subtask, new Message(END, round, LOST));
  }

  void received(int subtask, Message message) {
    inbox.add(Map.entry(subtask, message));
  }

  @Override
  public int count() {
    return count;
  }

  @Override
  public JobInfo job() {
    return job;
  }

  @Override
  public MetricGroup metrics() {
    return context.metricGroup();
  }

  /**
   * Waits until all subtasks are ready. This needs no timeout of its own, because Flink's slot and
   * heartbeat timeouts bound the waits in this class.
   */
  private synchronized long beginRound() throws InterruptedException {
    while (ready.size() < count) {
      wait();
    }
    inbox.clear();
    return ++round;
  }

  @Override
  public <L> void run(L leader, List<? extends Part<L>> parts) throws InterruptedException {
    long current = beginRound();
    Set<Integer> busy = new HashSet<>();
    try {
      for (Part<L> part : parts) {
        int subtask = busy.size();
        busy.add(subtask);
        send(subtask, new Message(Message.Kind.START, current, part));
      }
      while (!busy.isEmpty()) {
        Map.Entry<Integer, Message> news = inbox.take();
        int subtask = news.getKey();
        Message message = news.getValue();
        if (message.round != current || !busy.contains(subtask)) {
          continue;
        }
        if (message.kind != END) {
          answer(leader, subtask, message);
        } else if (busy.remove(subtask) && message.content != null) {
          throw new PravegaException(message.content.toString());
        }
      }
    } finally {
      busy.forEach(subtask -> send(subtask, new Message(Message.Kind.ABORT, current, null)));
    }
  }

  @SuppressWarnings("unchecked") // Only this round's parts ask, and they belong to this leader.
  private <L> void answer(L leader, int subtask, Message question) {
    PravegaConnection.onCompletion(
        ((Worker.Question<L, ?>) Objects.requireNonNull(question.content)).putTo(leader),
        (answer, failure) ->
            send(subtask, new Message(Message.Kind.ANSWER, question.round, answer)));
  }

  private void send(int subtask, Message message) {
    try {
      context.sendEventToSourceReader(subtask, message);
    } catch (RuntimeException e) {
      received(subtask, new Message(END, message.round, LOST + " " + e));
    }
  }
}
