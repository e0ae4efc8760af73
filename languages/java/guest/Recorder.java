// Tells polymut what happens in one run of tests.
package polymut.guest;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;

/** Tests are numbered as they are declared. A scope is one test, or a container of some. */
final class Recorder {
  private final Wire wire;
  private final Runnable afterTest;
  private final Deque<Long> openedAt = new ArrayDeque<>();
  private int declared;

  Recorder(Wire wire, Runnable afterTest) {
    this.wire = wire;
    this.afterTest = afterTest;
  }

  int declare(String id, String type, String method) {
    wire.send("test", id, type, method);
    return declared++;
  }

  /** It is sent at once, so that a crash is pinned on these tests. */
  void open(Collection<Integer> tests) {
    sendHits();
    wire.sendAll("open", new ArrayList<>(tests));
    wire.flush();
    openedAt.push(System.nanoTime());
  }

  void close() {
    long nanoseconds = System.nanoTime() - openedAt.pop();
    sendHits();
    afterTest.run();
    wire.send("close", nanoseconds);
  }

  /** One case of a test has run to a result. */
  void count() {
    wire.send("ran");
  }

  /** Only the class is named, since a message is the tests' own code to make. */
  void fail(Throwable cause) {
    wire.send("fail", cause == null ? "" : cause.getClass().getName());
    wire.flush();
  }

  void sendHits() {
    if (Probe.tracing) {
      List<Object> fields = Probe.tally.takeHits();
      fields.add(0, Probe.ticks);
      Probe.ticks = 0;
      wire.sendAll("hits", fields);
    }
  }
}
