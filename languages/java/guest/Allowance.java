// The ticks that a run may take, and each of its tests.
package polymut.guest;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A limit that has been passed stays in force, so that the run ends and counts as endless. */
final class Allowance {
  private final long whole;
  private final Map<String, Long> byTest = new HashMap<>();

  /** The selectors are a class, a test's id and its limit in turn. */
  Allowance(long whole, List<String> selectors) {
    this.whole = whole;
    for (int at = 0; at < selectors.size(); at += 3) {
      byTest.put(selectors.get(at + 1), Long.valueOf(selectors.get(at + 2)));
    }
  }

  void begin() {
    Board.ticks = 0;
    Board.tickLimit = whole;
  }

  void enter(String test) {
    if (Board.ticks <= Board.tickLimit && byTest.containsKey(test)) {
      Board.tickLimit = Board.ticks + Math.min(byTest.get(test), whole - Board.ticks);
    }
  }

  void leave() {
    if (Board.ticks <= Board.tickLimit) {
      Board.tickLimit = whole;
    }
  }
}
