package dev.flinkpravega.local;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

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

  private Loopback() {}

  /** The TCP addresses on which a process and its descendants listen. Linux only. */
  public static List<InetSocketAddress> listeners(ProcessHandle root) {
    List<Long> processes =
        Stream.concat(Stream.of(root), root.descendants())
            .map(ProcessHandle::pid)
            .collect(Collectors.toList());
    try {
      Set<String> open = new HashSet<>();
      for (long pid : processes) {
        addOpenFiles(pid, open);
      }
      List<InetSocketAddress> addresses = new ArrayList<>();
      for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
        for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
          String[] fields = line.strip().split("\\s+", -1);
          if (fields[3].equals(LISTENING) && open.contains("socket:[" + fields[9] + "]")) {
            addresses.add(address(fields[1]));
          }
        }
      }
      return addresses;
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
  private static InetSocketAddress address(String text) throws IOException {
    int colon = text.indexOf(':');
    ByteBuffer bytes = ByteBuffer.allocate(colon / 2).order(ByteOrder.nativeOrder());
    for (int word = 0; word < colon; word += 8) {
      bytes.putInt(Integer.parseUnsignedInt(text.substring(word, word + 8), 16));
    }
    return new InetSocketAddress(
        InetAddress.getByAddress(bytes.array()), Integer.parseInt(text.substring(colon + 1), 16));
  }
}
