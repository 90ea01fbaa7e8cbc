package dev.flinkpravega.client.write;

import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import dev.flinkpravega.client.connection.Tls;
import io.netty.buffer.Unpooled;
import io.pravega.client.ClientConfig;
import io.pravega.shared.protocol.netty.EnhancedByteBufInputStream;
import io.pravega.shared.protocol.netty.PravegaNodeUri;
import io.pravega.shared.protocol.netty.Reply;
import io.pravega.shared.protocol.netty.WireCommand;
import io.pravega.shared.protocol.netty.WireCommandType;
import io.pravega.shared.protocol.netty.WireCommands;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.UUID;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;

/**
 * A socket to one segment store that carries only appends. One thread uses it.
 *
 * <p>The Pravega client's own connection holds appends back for up to 40 ms, copies each twice,
 * fails after 2,000 segments (a few minutes of transactions), and under TLS cannot be closed while
 * a write is blocked. Here, closing the underlying plain socket ends any call at once.
 */
final class AppendSocket {
  private static final int BUFFER_BYTES = 128 << 10;
  private static final int MAX_REPLY_BYTES = 1 << 20;
  // A block's head has the writer id, the size of a preceding block and the size of the events. Its
  // tail has the event count, the last event number and the request id.
  private static final int BLOCK_HEAD_BYTES = 16 + 4 + 4;
  private static final int BLOCK_TAIL_BYTES = 4 + 8 + 8;

  private final Socket plain;
  private final PravegaNodeUri store;
  private final OutputStream out;
  private final DataInputStream in;
  private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);

  /** Connects {@code plain}, which the caller closes. */
  AppendSocket(Socket plain, PravegaNodeUri store, ClientConfig config) throws IOException {
    this.plain = plain;
    this.store = store;
    plain.setTcpNoDelay(true);
    plain.setKeepAlive(true);
    plain.connect(new InetSocketAddress(store.getEndpoint(), store.getPort()));
    Socket socket = config.isEnableTlsToSegmentStore() ? secure(plain, store, config) : plain;
    out = socket.getOutputStream();
    in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    write(
        new WireCommands.Hello(WireCommands.WIRE_VERSION, WireCommands.OLDEST_COMPATIBLE_VERSION));
  }

  private static Socket secure(Socket plain, PravegaNodeUri store, ClientConfig config)
      throws IOException {
    try {
      SSLSocket socket =
          (SSLSocket)
              Tls.trusting(config.getTrustStore())
                  .createSocket(plain, store.getEndpoint(), store.getPort(), true);
      if (config.isValidateHostName()) {
        SSLParameters parameters = socket.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        socket.setSSLParameters(parameters);
      }
      socket.startHandshake();
      return socket;
    } catch (GeneralSecurityException e) {
      throw new IOException(e);
    }
  }

  PravegaNodeUri store() {
    return store;
  }

  boolean isClosed() {
    return plain.isClosed();
  }

  void write(WireCommand command) throws IOException {
    ByteArrayDataOutput fields = ByteStreams.newDataOutput(256);
    command.writeFields(fields);
    byte[] bytes = fields.toByteArray();
    writeFrame(command.getType(), bytes, 0, bytes.length);
  }

  /** Writes the whole block as one {@code AppendBlockEnd} command. */
  void write(AppendBlock block, UUID writer, long lastEventNumber, long requestId)
      throws IOException {
    room(WireCommands.TYPE_PLUS_LENGTH_SIZE + BLOCK_HEAD_BYTES)
        .putInt(WireCommandType.APPEND_BLOCK_END.getCode())
        .putInt(BLOCK_HEAD_BYTES + block.wireBytes() + BLOCK_TAIL_BYTES)
        .putLong(writer.getMostSignificantBits())
        .putLong(writer.getLeastSignificantBits())
        .putInt(0)
        .putInt(block.wireBytes());
    block.writeEventsTo(this);
    room(BLOCK_TAIL_BYTES).putInt(block.count()).putLong(lastEventNumber).putLong(requestId);
  }

  void writeEvent(byte[] source, int offset, int length) throws IOException {
    writeFrame(WireCommandType.EVENT, source, offset, length);
  }

  private void writeFrame(WireCommandType type, byte[] source, int offset, int length)
      throws IOException {
    room(WireCommands.TYPE_PLUS_LENGTH_SIZE).putInt(type.getCode()).putInt(length);
    // Write in pieces, because the JDK allocates a direct buffer as large as each write.
    for (int done = 0; done < length; ) {
      int piece = Math.min(length - done, room(1).remaining());
      buffer.put(source, offset + done, piece);
      done += piece;
    }
  }

  private ByteBuffer room(int bytes) throws IOException {
    if (buffer.remaining() < bytes) {
      flush();
    }
    return buffer;
  }

  void flush() throws IOException {
    out.write(buffer.array(), 0, buffer.position());
    buffer.clear();
  }

  /** The next answer to a request. */
  Reply read() throws IOException {
    while (true) {
      WireCommandType type = WireCommands.getType(in.readInt());
      int length = in.readInt();
      if (type == null || length < 0 || length > MAX_REPLY_BYTES) {
        throw new IOException("The reply is not in Pravega's protocol.");
      }
      byte[] fields = new byte[length];
      in.readFully(fields);
      WireCommand reply =
          type.readFrom(new EnhancedByteBufInputStream(Unpooled.wrappedBuffer(fields)), length);
      if (type != WireCommandType.HELLO && type != WireCommandType.KEEP_ALIVE) {
        return (Reply) reply;
      }
    }
  }
}
