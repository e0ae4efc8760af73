// What all probes of a JVM share: the active mutant, the ticks, and where hits go.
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
 * In a JVM that a test has started, nobody sets these fields. There the active mutant is read from
 * a file, and the hits are written to another.
 */
public final class Board {
  static final int NO_MUTANT = -1;
  private static final String FILE = System.getenv("POLYMUT_JAVA_BOARD");
  private static final BitSet POSTED = new BitSet();

  static int active = postedMutant();
  static boolean tracing = true;
  static Tally tally;
  static long ticks;
  static long tickLimit = Long.MAX_VALUE;

  private Board() {}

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
      throw endless();
    }
  }

  public static void noteOutcome(int probe, boolean value) {
    if (tracing && tally != null) {
      tally.outcome(probe, value);
    }
  }

  public static void noteOperands(int probe, double left, double right, boolean areEqual) {
    if (tracing && tally != null) {
      tally.outcome(probe, areEqual);
      tally.operands(probe, left, right);
    }
  }

  /** Where other JVMs write their hits. */
  static Path postedHits() {
    return Paths.get(FILE + ".hits");
  }

  /** Apart, so that a tick is short enough to be inlined. */
  private static Error endless() {
    return new Error("polymut: too many loop turns and calls");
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
    if (FILE == null) {
      throw new IllegalStateException("polymut cannot trace a JVM whose environment was cleared");
    }
    try {
      return Integer.parseInt(Files.readAllLines(Paths.get(FILE)).get(0));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
