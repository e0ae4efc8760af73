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
  private final Allowance allowance;
  private final Runnable afterTest;
  private final Deque<Scope> scopes = new ArrayDeque<>();
  private final List<String> ids = new ArrayList<>();

  Recorder(Wire wire, Allowance allowance, Runnable afterTest) {
    this.wire = wire;
    this.allowance = allowance;
    this.afterTest = afterTest;
  }

  int declare(String id, String type, String method) {
    wire.send("test", id, type, method);
    ids.add(id);
    return ids.size() - 1;
  }

  void open(Collection<Integer> tests) {
    if (!scopes.isEmpty() && scopes.peek().setUp == null) {
      scopes.peek().setUp = System.nanoTime() - scopes.peek().since;
    }
    sendHits(wire);
    wire.sendAll("open", new ArrayList<>(tests));
    if (tests.size() == 1) {
      allowance.enter(ids.get(tests.iterator().next()));
    }
    scopes.push(new Scope());
  }

  /** A container's time is what any one test pays: that before its first and after its last. */
  void close() {
    Scope scope = scopes.pop();
    allowance.leave();
    long nanoseconds = System.nanoTime() - scope.since + (scope.setUp == null ? 0 : scope.setUp);
    sendHits(wire);
    afterTest.run();
    wire.send("close", nanoseconds);
    if (!scopes.isEmpty()) {
      scopes.peek().since = System.nanoTime();
    }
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

  static void sendHits(Wire wire) {
    if (Board.tracing) {
      List<Object> fields = Board.tally.takeHits();
      fields.add(0, Board.ticks);
      Board.ticks = 0;
      wire.sendAll("hits", fields);
    }
  }

  private static final class Scope {
    /** When it was opened, or the last scope inside it closed. */
    long since = System.nanoTime();

    /** The time until the first scope inside it, once there is one. */
    Long setUp;
  }
}
