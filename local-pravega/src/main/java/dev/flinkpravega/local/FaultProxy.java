package dev.flinkpravega.local;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A TCP proxy on loopback that misbehaves on request. A fault lasts until the next one or {@link
 * #heal}. Bytes are delayed or their connection is closed; as on a real network, no connection
 * carries on with a gap.
 */
public final class FaultProxy implements AutoCloseable {
  private enum Fault {
    NONE,
    CUT,
    STALL,
    STALL_MID_REPLY,
    DROP_REPLIES
  }

  // All guarded by this, on which stalled pumps wait.
  private final List<ServerSocket> listeners = new ArrayList<>();
  private final Set<Link> links = new HashSet<>();
  private Fault fault = Fault.NONE;
  private long replyAllowance;
  private int disturbed;

  FaultProxy() {}

  /** Closes every connection, and each new one as soon as it is made. */
  public synchronized void cut() {
    change(Fault.CUT);
    List.copyOf(links).forEach(Link::close);
  }

  /** Accepts connections but passes nothing on in either direction, until healed. */
  public synchronized void stall() {
    change(Fault.STALL);
  }

  /** Passes on this many more bytes of each connection's replies and holds back the rest. */
  public synchronized void stallRepliesAfter(long bytes) {
    replyAllowance = bytes;
    links.forEach(link -> link.replyBytes = 0);
    change(Fault.STALL_MID_REPLY);
  }

  /**
   * Lets requests reach the server and discards its replies. Connections that lost one are closed
   * when the fault ends.
   */
  public synchronized void dropReplies() {
    change(Fault.DROP_REPLIES);
  }

  /** Ends the fault. Bytes that were held back are delivered. */
  public synchronized void heal() {
    change(Fault.NONE);
  }

  /** Connections from clients, to controller and segment store together. */
  public synchronized int openConnections() {
    return links.size();
  }

  /** How often the present fault has held back or dropped bytes; wait on it to see it bite. */
  public synchronized int disturbances() {
    return disturbed;
  }

  @Override
  public synchronized void close() {
    listeners.forEach(FaultProxy::closeQuietly);
    cut();
  }

  /** Forwards a loopback port, or any free one for 0, and returns that port. */
  synchronized int forward(int port, InetSocketAddress target) {
    try {
      ServerSocket listener = new ServerSocket(port, 200, InetAddress.getLoopbackAddress());
      listeners.add(listener);
      startThread(() -> accept(listener, target));
      return listener.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException("The proxy could not listen on port " + port, e);
    }
  }

  private void change(Fault next) {
    fault = next;
    disturbed = 0;
    List.copyOf(links).stream().filter(link -> link.lostReply).forEach(Link::close);
    notifyAll();
  }

  private void accept(ServerSocket listener, InetSocketAddress target) {
    while (!listener.isClosed()) {
      try {
        new Link(listener.accept()).open(target);
      } catch (IOException e) {
        // Either the listener was closed, which ends the loop, or one client gave up.
      }
    }
  }

  private static void startThread(Runnable work) {
    Thread thread = new Thread(work, "fault-proxy");
    thread.setDaemon(true);
    thread.start();
  }

  private static void closeQuietly(Closeable socket) {
    try {
      socket.close();
    } catch (IOException e) {
      // The socket is unusable either way.
    }
  }

  /** One client's connection, with a thread for each direction. */
  private final class Link {
    private final Socket client;
    private final Socket server = new Socket();
    private long replyBytes;
    private boolean lostReply;

    Link(Socket client) {
      this.client = client;
    }

    void open(InetSocketAddress target) {
      synchronized (FaultProxy.this) {
        if (fault == Fault.CUT) {
          disturbed++;
          close();
          return;
        }
        links.add(this);
      }
      try {
        server.connect(target, 10_000);
        server.setTcpNoDelay(true);
        client.setTcpNoDelay(true);
        startThread(() -> pump(client, server, false));
        startThread(() -> pump(server, client, true));
      } catch (IOException e) {
        close();
      }
    }

    private void pump(Socket from, Socket to, boolean reply) {
      byte[] buffer = new byte[64 * 1024];
      try {
        InputStream in = from.getInputStream();
        OutputStream out = to.getOutputStream();
        for (int length = in.read(buffer); length >= 0; length = in.read(buffer)) {
          int sent = 0;
          while (sent < length) {
            int admitted = admit(length - sent, reply);
            if (admitted == 0) {
              break;
            }
            out.write(buffer, sent, admitted);
            sent += admitted;
          }
        }
      } catch (IOException | InterruptedException e) {
        // One side has gone, and closing tells the other.
      } finally {
        close();
      }
    }

    /** Waits until some of the bytes may pass and returns how many, or 0 to discard them all. */
    private int admit(int length, boolean reply) throws InterruptedException {
      synchronized (FaultProxy.this) {
        while (links.contains(this)) {
          if (reply && fault == Fault.DROP_REPLIES) {
            lostReply = true;
            disturbed++;
            return 0;
          }
          if (reply && fault == Fault.STALL_MID_REPLY) {
            if (replyBytes < replyAllowance) {
              int admitted = (int) Math.min(length, replyAllowance - replyBytes);
              replyBytes += admitted;
              return admitted;
            }
          } else if (fault != Fault.STALL) {
            return length;
          }
          disturbed++;
          FaultProxy.this.wait();
        }
        return 0;
      }
    }

    void close() {
      synchronized (FaultProxy.this) {
        links.remove(this);
        closeQuietly(client);
        closeQuietly(server);
        FaultProxy.this.notifyAll();
      }
    }
  }
}
