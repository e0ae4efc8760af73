// The limits on calls and loop iterations in one run of tests.
package polymut.guest;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Applies the limit of the whole run, and within it that of each test. A limit that has been
 * exceeded stays in force, so that the run ends and is reported as having exceeded it.
 */
final class TickLimits {
  private final long runLimit;
  private final Map<String, Long> testLimits = new HashMap<>();

  /** `selectors` is a flat list of triples: class, test id and tick limit. */
  TickLimits(long runLimit, List<String> selectors) {
    this.runLimit = runLimit;
    for (int at = 0; at < selectors.size(); at += 3) {
      testLimits.put(selectors.get(at + 1), Long.valueOf(selectors.get(at + 2)));
    }
  }

  void startRun() {
    ProbeState.ticks = 0;
    ProbeState.tickLimit = runLimit;
  }

  void startTest(String test) {
    if (ProbeState.ticks <= ProbeState.tickLimit && testLimits.containsKey(test)) {
      ProbeState.tickLimit =
          ProbeState.ticks + Math.min(testLimits.get(test), runLimit - ProbeState.ticks);
    }
  }

  void endTest() {
    if (ProbeState.ticks <= ProbeState.tickLimit) {
      ProbeState.tickLimit = runLimit;
    }
  }
}
