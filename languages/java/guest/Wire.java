// The channel to polymut: lines of fields that tabs part.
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

/** A tab, a line feed and a carriage return inside a field travel as Unicode's pictures of them. */
final class Wire {
  private final BufferedReader in;
  private final Writer out;

  Wire() throws IOException {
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

  /** The next request. The JVM ends when there is none, whatever threads are left. */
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

  void send(String word, Object... fields) {
    sendAll(word, Arrays.asList(fields));
  }

  synchronized void sendAll(String word, List<?> fields) {
    StringBuilder line = new StringBuilder(word);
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
