// The guest's end of its connection to polymut.
package polymut.guest;

import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Sends and receives messages. Each is one line of tab-separated fields, of which the first is its
 * kind. A tab, line feed or carriage return inside a field is replaced by its Unicode control
 * picture.
 */
final class Channel {
  private final BufferedReader in;
  private final Writer out;

  Channel() throws IOException {
    String[] address = System.getenv("POLYMUT_CHANNEL").split(":");
    InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    Socket socket = new Socket(Proxy.NO_PROXY);
    socket.connect(new InetSocketAddress(loopback, Integer.parseInt(address[0])));
    socket.setTcpNoDelay(true);
    in = new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8));
    out =
        new BufferedWriter(
            new OutputStreamWriter(socket.getOutputStream(), StandardCharsets.UTF_8));
    send(address[1]);
  }

  /**
   * Returns the next request. Once polymut has closed the connection it halts the JVM, whatever
   * threads are left.
   */
  List<String> receive() throws IOException {
    flush();
    String line = in.readLine();
    if (line == null) {
      Runtime.getRuntime().halt(0);
    }
    List<String> fields = new ArrayList<>();
    for (String field : line.split("\t", -1)) {
      fields.add(field.replace('\u2409', '\t').replace('\u240A', '\n').replace('\u240D', '\r'));
    }
    return fields;
  }

  void send(String kind, Object... fields) {
    sendAll(kind, Arrays.asList(fields));
  }

  synchronized void sendAll(String kind, List<?> fields) {
    StringBuilder line = new StringBuilder(kind);
    for (Object field : fields) {
      String text = String.valueOf(field);
      line.append('\t')
          .append(text.replace('\t', '\u2409').replace('\n', '\u240A').replace('\r', '\u240D'));
    }
    try {
      out.append(line.append('\n'));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  synchronized void flush() {
    try {
      out.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
