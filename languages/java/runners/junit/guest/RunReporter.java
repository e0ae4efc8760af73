// Reports to polymut what happens in one run of tests.
package polymut.guest;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * Tests are numbered in the order in which they are declared. All else is reported inside nested
 * scopes, each of which is one test or a container of several.
 */
final class RunReporter {
  private static final int MAX_CAUSES = 20;

  private final Channel channel;
  private final TickLimits tickLimits;
  private final Runnable afterScope;

  /**
   * Is told the class and the id of the test that runs from now on. Both are empty if none does.
   */
  private final BiConsumer<String, String> onTest;

  private final Deque<Scope> scopes = new ArrayDeque<>();
  private final List<String> ids = new ArrayList<>();
  private final List<String> types = new ArrayList<>();

  /** When the last scope or the last overhead ended. */
  private long lastEnd = System.nanoTime();

  RunReporter(
      Channel channel,
      TickLimits tickLimits,
      Runnable afterScope,
      BiConsumer<String, String> onTest) {
    this.channel = channel;
    this.tickLimits = tickLimits;
    this.afterScope = afterScope;
    this.onTest = onTest;
  }

  /** Announces a test, and returns its number. */
  int declare(String id, String type, String method) {
    channel.send("test", id, type, method);
    ids.add(id);
    types.add(type);
    return ids.size() - 1;
  }

  /** Announces that a test runs only after another one. */
  void declareNeed(int test, int needed) {
    channel.send("needs", test, needed);
  }

  /** Announces that a test may depend on any other of its class. */
  void declareOrdered(int test) {
    channel.send("ordered", test);
  }

  /** Reports what has happened since the last scope as work that any run of tests begins with. */
  void endOverhead() {
    sendHits(channel);
    channel.send("overhead", System.nanoTime() - lastEnd);
    lastEnd = System.nanoTime();
  }

  /** Starts a scope that holds these tests. */
  void open(Collection<Integer> tests) {
    if (!scopes.isEmpty() && scopes.peek().setUpTime == null) {
      scopes.peek().setUpTime = System.nanoTime() - scopes.peek().since;
    }
    sendHits(channel);
    push(tests);
  }

  /** Starts an outermost scope, and counts all that has happened since the last as part of it. */
  void openAfterSetUp(Collection<Integer> tests) {
    push(tests);
    scopes.peek().since = lastEnd;
  }

  private void push(Collection<Integer> tests) {
    channel.sendAll("open", new ArrayList<>(tests));
    Integer test = tests.size() == 1 ? tests.iterator().next() : null;
    if (test != null) {
      tickLimits.startTest(ids.get(test));
    }
    announce(test);
    scopes.push(new Scope(test));
  }

  private void announce(Integer test) {
    onTest.accept(test == null ? "" : types.get(test), test == null ? "" : ids.get(test));
  }

  /**
   * Ends the innermost scope. A container's time is what a run of any one of its tests pays: the
   * time before its first test and after its last.
   */
  void close() {
    Scope scope = scopes.pop();
    tickLimits.endTest();
    long nanoseconds =
        System.nanoTime() - scope.since + (scope.setUpTime == null ? 0 : scope.setUpTime);
    sendHits(channel);
    afterScope.run();
    channel.send("close", nanoseconds);
    announce(scopes.isEmpty() ? null : scopes.peek().test);
    lastEnd = System.nanoTime();
    if (!scopes.isEmpty()) {
      scopes.peek().since = lastEnd;
    }
  }

  /** Reports that one case of a test has passed or failed. */
  void countCase() {
    channel.send("case");
  }

  /**
   * Reports a failure in the innermost scope. It names only the exception's class, since getting a
   * message may run the tested code.
   */
  void fail(Throwable cause) {
    if (isOverflow(cause)) {
      channel.send("overflow");
    }
    if (tickLimits.isExceeded()) {
      channel.send("loop-limit");
    }
    channel.send("fail", cause == null ? "" : cause.getClass().getName());
    channel.flush();
  }

  /** Sends the ticks and the hits since the last call, if the run is traced. */
  static void sendHits(Channel channel) {
    if (ProbeState.tracing) {
      List<Object> fields = ProbeState.trace.takeHits();
      fields.add(0, ProbeState.ticks);
      ProbeState.ticks = 0;
      channel.sendAll("hits", fields);
    }
  }

  private static boolean isOverflow(Throwable failure) {
    Throwable cause = failure;
    for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++) {
      if (cause instanceof StackOverflowError) {
        return true;
      }
      cause = cause.getCause();
    }
    return false;
  }

  private static final class Scope {
    /** The number of its only test, or null if it has several. */
    final Integer test;

    /** When the scope was opened, or when the last scope inside it was closed. */
    long since = System.nanoTime();

    /** The time until the first scope inside it was opened, or null if there has been none. */
    Long setUpTime;

    Scope(Integer test) {
      this.test = test;
    }
  }
}
