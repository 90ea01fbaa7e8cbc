package dev.flinkpravega.local;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps servers off the network, and shows where they listen. */
public final class Loopback {
  /** The settings that keep every port of a Flink cluster on loopback. */
  public static final Map<String, String> FLINK =
      Map.of(
          "jobmanager.bind-host", "127.0.0.1",
          "taskmanager.bind-host", "127.0.0.1",
          "taskmanager.host", "127.0.0.1",
          "rest.bind-address", "127.0.0.1");

  private static final String LISTENING = "0A";
  private static final Pattern SPACES = Pattern.compile("\\s+");

  private Loopback() {}

  /** The TCP addresses on which a process and its descendants listen. Linux only. */
  public static List<InetSocketAddress> listeners(ProcessHandle root) {
    List<Long> processes =
        Stream.concat(Stream.of(root), root.descendants())
            .map(ProcessHandle::pid)
            .collect(Collectors.toList());
    return rows(processes).stream()
        .filter(fields -> fields[3].equals(LISTENING))
        .map(fields -> address(fields[1]))
        .collect(Collectors.toList());
  }

  /** The TCP sockets that these processes have open. Linux only. */
  static List<Ports> sockets(Collection<Long> processes) {
    return rows(processes).stream()
        .map(fields -> new Ports(address(fields[1]).getPort(), address(fields[2]).getPort()))
        .collect(Collectors.toList());
  }

  /** The processes' rows of the kernel's tables of sockets. */
  private static List<String[]> rows(Collection<Long> processes) {
    try {
      Set<String> open = new HashSet<>();
      for (long pid : processes) {
        addOpenFiles(pid, open);
      }
      List<String[]> rows = new ArrayList<>();
      for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
        for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
          String[] fields = SPACES.split(line.strip(), -1);
          if (open.contains("socket:[" + fields[9] + "]")) {
            rows.add(fields);
          }
        }
      }
      return rows;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void addOpenFiles(long pid, Set<String> open) throws IOException {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(Path.of("/proc/" + pid + "/fd"))) {
      for (Path file : files) {
        try {
          open.add(Files.readSymbolicLink(file).toString());
        } catch (NoSuchFileException e) {
          // It has just been closed.
        }
      }
    } catch (NoSuchFileException e) {
      // The process has just ended.
    }
  }

  /** The kernel prints an address as hexadecimal words in the machine's byte order. */
  private static InetSocketAddress address(String text) {
    int colon = text.indexOf(':');
    ByteBuffer bytes = ByteBuffer.allocate(colon / 2).order(ByteOrder.nativeOrder());
    for (int word = 0; word < colon; word += 8) {
      bytes.putInt(Integer.parseUnsignedInt(text.substring(word, word + 8), 16));
    }
    try {
      return new InetSocketAddress(
          InetAddress.getByAddress(bytes.array()), Integer.parseInt(text.substring(colon + 1), 16));
    } catch (UnknownHostException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A socket's own port and its peer's, which is 0 for one that listens. */
  static final class Ports {
    private final int local;
    private final int remote;

    Ports(int local, int remote) {
      this.local = local;
      this.remote = remote;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Ports
          && ((Ports) other).local == local
          && ((Ports) other).remote == remote;
    }

    @Override
    public int hashCode() {
      return local << 16 | remote;
    }
  }
}
