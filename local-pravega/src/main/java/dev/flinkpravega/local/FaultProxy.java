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
import org.jspecify.annotations.Nullable;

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

  /** Read without the lock, since asking it can take a while. */
  private volatile @Nullable Split split;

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

  /**
   * Holds back the bytes that would cross the split, and the news that a socket was closed. A new
   * connection needs both directions, so none reaches a server across it.
   */
  public synchronized void split(Split sides) {
    change(Fault.NONE);
    split = sides;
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
  int forward(int port, InetSocketAddress target) {
    return forward(InetAddress.getLoopbackAddress(), port, target);
  }

  synchronized int forward(InetAddress address, int port, InetSocketAddress target) {
    try {
      ServerSocket listener = new ServerSocket(port, 200, address);
      listeners.add(listener);
      startThread(() -> accept(listener, target));
      return listener.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException("The proxy could not listen on port " + port, e);
    }
  }

  private void change(Fault next) {
    fault = next;
    split = null;
    disturbed = 0;
    List.copyOf(links).stream().filter(link -> link.lostReply).forEach(Link::close);
    notifyAll();
  }

  private void accept(ServerSocket listener, InetSocketAddress target) {
    while (!listener.isClosed()) {
      try {
        startThread(new Link(listener.accept(), target)::open);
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
    private final InetSocketAddress target;
    private final Loopback.Ports clientEnd;
    private final Loopback.Ports serverEnd;
    private final long openNanos = System.nanoTime();
    private long replyBytes;
    private boolean lostReply;

    Link(Socket client, InetSocketAddress target) {
      this.client = client;
      this.target = target;
      clientEnd = new Loopback.Ports(client.getPort(), client.getLocalPort());
      serverEnd = new Loopback.Ports(target.getPort(), 0);
    }

    void open() {
      synchronized (FaultProxy.this) {
        if (fault == Fault.CUT) {
          disturbed++;
          close();
          return;
        }
        links.add(this);
      }
      try {
        awaitPassage(true, true);
        server.connect(target, 10_000);
        server.setTcpNoDelay(true);
        client.setTcpNoDelay(true);
        startThread(() -> pump(server, client, true));
        pump(client, server, false);
      } catch (IOException | InterruptedException e) {
        // The server is not there, and closing tells the client.
      } finally {
        close();
      }
    }

    private void pump(Socket from, Socket to, boolean reply) {
      try {
        try {
          copy(from.getInputStream(), to.getOutputStream(), reply);
        } catch (IOException e) {
          // One side has gone, and closing tells the other.
        }
        awaitPassage(true, true);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      } finally {
        close();
      }
    }

    private void copy(InputStream in, OutputStream out, boolean reply)
        throws IOException, InterruptedException {
      byte[] buffer = new byte[64 * 1024];
      for (int length = in.read(buffer); length >= 0; length = in.read(buffer)) {
        awaitPassage(!reply, reply);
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
    }

    /** Waits until no split holds back what goes in these directions, or the link is closed. */
    private void awaitPassage(boolean requests, boolean replies) throws InterruptedException {
      for (Split seen = split; seen != null; seen = split) {
        if (!(requests && seen.holds(clientEnd, serverEnd, openNanos))
            && !(replies && seen.holds(serverEnd, clientEnd, openNanos))) {
          return;
        }
        synchronized (FaultProxy.this) {
          if (!links.contains(this)) {
            return;
          }
          if (seen.equals(split)) {
            disturbed++;
          }
          while (seen.equals(split) && links.contains(this)) {
            FaultProxy.this.wait();
          }
        }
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
