package dev.flinkpravega.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;

/** Damages good events at random, the same way for the same seed, and gives them to a reader. */
public final class Mutations {
  /** Reads one event. It catches the failures that it may have; all others fail the test. */
  public interface Reader {
    void read(byte[] event) throws Exception;
  }

  private static final long PATIENCE_SECONDS = 10;
  private static final int LONGEST_QUOTE = 4096;
  private static final long[] EDGES = {
    0,
    1,
    -1,
    0x7F,
    0x80,
    0xFF,
    0x7FFF,
    0x8000,
    0xFFFF,
    1 << 24,
    Integer.MAX_VALUE,
    Integer.MIN_VALUE,
    1L << 32,
    Long.MAX_VALUE,
    Long.MIN_VALUE
  };

  private final long seed;
  private final Random random;
  private final List<byte[]> samples;
  private final List<byte[]> words;
  private volatile int done;
  private volatile byte[] current = {};

  /**
   * @param samples good events
   * @param words texts that mean something to a text format; none for a binary one
   */
  public Mutations(long seed, List<byte[]> samples, List<String> words) {
    this.seed = seed;
    this.samples = samples;
    this.words = words.stream().map(word -> word.getBytes(UTF_8)).collect(Collectors.toList());
    random = new Random(seed);
  }

  /** Fails, and quotes the event, if the reader throws anything or spends ten seconds on one. */
  public void feed(int count, Reader reader) throws InterruptedException {
    CompletableFuture<Void> end = new CompletableFuture<>();
    Thread thread =
        new Thread(
            () -> {
              try {
                for (done = 0; done < count; done++) {
                  current = next();
                  reader.read(current.clone());
                }
                end.complete(null);
              } catch (Throwable failure) {
                end.completeExceptionally(failure);
              }
            },
            "mutations");
    thread.setDaemon(true);
    thread.start();
    while (true) {
      int before = done;
      try {
        end.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
        return;
      } catch (ExecutionException e) {
        throw new AssertionError("The reader failed on " + describe(), e.getCause());
      } catch (TimeoutException e) {
        if (done == before) {
          AssertionError hang = new AssertionError("The reader hangs on " + describe());
          hang.setStackTrace(thread.getStackTrace());
          throw hang;
        }
      }
    }
  }

  /** A sample with one to four changes. */
  public byte[] next() {
    byte[] event = any(samples).clone();
    for (int changes = random.nextBoolean() ? 1 : 2 + random.nextInt(3); changes > 0; changes--) {
      event = !words.isEmpty() && random.nextBoolean() ? withWord(event) : withOtherBytes(event);
    }
    return event;
  }

  private byte[] withOtherBytes(byte[] event) {
    if (event.length == 0) {
      return event;
    }
    int from = random.nextInt(event.length);
    int to = Math.min(event.length, from + 1 + random.nextInt(16));
    switch (random.nextInt(10)) {
      case 0:
        return Arrays.copyOf(event, from);
      case 1:
        return replace(event, from, to, new byte[0]);
      case 2:
        return replace(event, from, from, Arrays.copyOfRange(event, from, to));
      case 3:
        byte[] other = any(samples);
        int start = random.nextBoolean() ? 0 : random.nextInt(other.length + 1);
        return replace(
            event,
            random.nextBoolean() ? from : event.length,
            event.length,
            Arrays.copyOfRange(other, start, other.length));
      case 4:
      case 5:
        event[from] ^= (byte) (1 << random.nextInt(Byte.SIZE));
        return event;
      case 6:
        event[from] = (byte) random.nextInt();
        return event;
      default:
        return withEdge(event, from);
    }
  }

  /** Overwrites what may be a length or an offset: an aligned, little-endian number. */
  private byte[] withEdge(byte[] event, int near) {
    int width = 1 << random.nextInt(4);
    int from = near - near % width;
    ByteBuffer number = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    number.putLong(EDGES[random.nextInt(EDGES.length)]);
    System.arraycopy(number.array(), 0, event, from, Math.min(width, event.length - from));
    return event;
  }

  /** Inserts a word, or puts it in the place of a value, so that the text often still parses. */
  private byte[] withWord(byte[] event) {
    int from = random.nextInt(event.length + 1);
    int to = from;
    if (random.nextInt(4) > 0) {
      String ends = random.nextBoolean() ? ",;\"[]{}\n" : ",:[]{}\n";
      while (from > 0 && ends.indexOf(event[from - 1]) < 0) {
        from--;
      }
      while (to < event.length && ends.indexOf(event[to]) < 0) {
        to++;
      }
    }
    return replace(event, from, to, any(words));
  }

  private static byte[] replace(byte[] event, int from, int to, byte[] part) {
    return ByteBuffer.allocate(event.length - (to - from) + part.length)
        .put(event, 0, from)
        .put(part)
        .put(event, to, event.length - to)
        .array();
  }

  private byte[] any(List<byte[]> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private String describe() {
    byte[] start = Arrays.copyOf(current, Math.min(current.length, LONGEST_QUOTE));
    return String.format(
        "event %d of seed %d, which has %d bytes: %s",
        done,
        seed,
        current.length,
        words.isEmpty() ? Base64.getEncoder().encodeToString(start) : new String(start, UTF_8));
  }
}
