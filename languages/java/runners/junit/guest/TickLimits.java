// Ends a run of tests that keeps looping for longer than its time limit.
package polymut.guest;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;

/**
 * Holds the limit of a whole run, and within it that of each test. Once the calls and loop
 * iterations have passed a limit's count, the time that they go on for is measured against its
 * time. A limit that has been exceeded stays in force, since the tested code may catch the error.
 */
final class TickLimits implements Runnable {
  private static final long TICKS_PER_CHECK = 1000;
  private static final long NANOSECONDS_PER_READING = 10_000_000;

  /**
   * Of a longer gap between two checks, the rest is spent on other work such as loading classes,
   * unless it goes into collecting the loop's garbage.
   */
  private static final long LONGEST_GAP = 50_000_000;

  private final Limit runLimit;
  private final Map<String, Limit> testLimits = new HashMap<>();

  /** The nanoseconds for which both the clock and the CPU time have run while looping. */
  private long used;

  private long allowed;
  private long lastClock;
  private long lastCpu = -1;
  private long lastCollecting;
  private boolean isExceeded;

  TickLimits(Limit runLimit) {
    this.runLimit = runLimit;
  }

  void limitTest(String test, Limit limit) {
    testLimits.put(test, limit);
  }

  synchronized boolean isExceeded() {
    return isExceeded;
  }

  synchronized void startRun() {
    ProbeState.ticks = 0;
    ProbeState.onTickLimit = this;
    endTest();
  }

  synchronized void startTest(String test) {
    Limit limit = testLimits.get(test);
    if (!isExceeded && limit != null) {
      ProbeState.tickLimit =
          ProbeState.ticks + Math.min(limit.ticks, runLimit.ticks - ProbeState.ticks);
      allowed = used + limit.nanoseconds;
    }
  }

  synchronized void endTest() {
    if (!isExceeded) {
      ProbeState.tickLimit = runLimit.ticks;
      allowed = runLimit.nanoseconds;
    }
  }

  /** Is called for a tick past the count. */
  @Override
  public synchronized void run() {
    if (used < allowed && !isExceeded) {
      measure();
      ProbeState.tickLimit = ProbeState.ticks + TICKS_PER_CHECK;
      return;
    }
    isExceeded = true;
    throw new Error("polymut: too many loop iterations and calls");
  }

  private void measure() {
    long clock = System.nanoTime();
    if (lastCpu < 0 || clock - lastClock >= NANOSECONDS_PER_READING) {
      long cpu =
          ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
              .getProcessCpuTime();
      // The CPU time rises in steps, so a reading may be ahead of the clock.
      long added = lastCpu < 0 ? 0 : Math.min(cpu - lastCpu, clock - lastClock);
      long collecting = timeInCollections();
      used += Math.min(added, LONGEST_GAP + collecting - lastCollecting);
      lastCollecting = collecting;
      lastCpu = lastCpu < 0 ? cpu : Math.max(lastCpu + added, cpu - NANOSECONDS_PER_READING);
      lastClock = clock;
    }
  }

  private static long timeInCollections() {
    long milliseconds = 0;
    for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      milliseconds += Math.max(0, collector.getCollectionTime());
    }
    return milliseconds * 1_000_000;
  }

  /** A count of ticks, and the time that may follow it. */
  static final class Limit {
    final long ticks;
    final long nanoseconds;

    Limit(String ticks, String milliseconds) {
      this.ticks = Long.parseLong(ticks);
      nanoseconds = Long.parseLong(milliseconds) * 1_000_000;
    }
  }
}
