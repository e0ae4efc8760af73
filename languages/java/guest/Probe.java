// What instrumented code calls: the switches, the counters and the infection probes.
package polymut.guest;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.BitSet;

/**
 * A probe's number is its mutant's index.
 *
 * <p>In a JVM that a test has started, nobody sets these fields. There the active mutant is read
 * from a file, and the hits are written to another.
 */
public final class Probe {
  static final int NO_MUTANT = -1;
  private static final String BOARD = System.getenv("POLYMUT_JAVA_BOARD");
  private static final BitSet POSTED = new BitSet();

  static int active = postedMutant();
  static boolean tracing = true;
  static Tally tally;
  static long ticks;
  static long tickLimit = Long.MAX_VALUE;

  private Probe() {}

  /** Counts a hit, and says whether this mutant is the active one. */
  public static boolean on(int probe) {
    if (tracing) {
      hit(probe);
    }
    return probe == active;
  }

  /**
   * A call, or a turn of a loop. Past the limit it throws every time, since the code may catch it.
   */
  public static void tick() {
    if (++ticks > tickLimit) {
      throw new Error("polymut: too many loop turns and calls");
    }
  }

  /** Notes the value of a condition, and hands it on. */
  public static boolean test(int probe, boolean value) {
    if (tracing && tally != null) {
      tally.outcome(probe, value);
    }
    return value;
  }

  /** Notes the operands of a comparison, and gives what compares with 0 as they do together. */
  public static double order(int probe, long left, long right) {
    return noted(probe, left, right, Long.compare(left, right));
  }

  /** An integer is compared with a float as a float, which a double would do more finely. */
  public static double order(int probe, float left, float right) {
    return order(probe, (double) left, (double) right);
  }

  public static double order(int probe, double left, double right) {
    return noted(probe, left, right, left == right ? 0 : left - right);
  }

  /** Makes a statement of a switch, as the header of a for loop needs. */
  public static void ignore(double value) {}

  public static void ignore(Object value) {}

  /** Where other JVMs write their hits. */
  static Path postedHits() {
    return Paths.get(BOARD + ".hits");
  }

  private static double noted(int probe, double left, double right, double order) {
    if (tracing && tally != null) {
      tally.outcome(probe, order == 0);
      tally.operands(probe, left, right);
    }
    return order;
  }

  private static void hit(int probe) {
    if (tally != null) {
      tally.hit(probe);
    } else {
      post(probe);
    }
  }

  private static synchronized void post(int probe) {
    if (POSTED.get(probe)) {
      return;
    }
    POSTED.set(probe);
    byte[] line = (probe + "\n").getBytes(StandardCharsets.US_ASCII);
    try {
      Files.write(postedHits(), line, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static int postedMutant() {
    if (BOARD == null) {
      throw new IllegalStateException("polymut cannot trace a JVM whose environment was cleared");
    }
    try {
      return Integer.parseInt(Files.readAllLines(Paths.get(BOARD)).get(0));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
