// The state that all probes in a JVM share.
package polymut.guest;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.BitSet;

/**
 * Holds the active mutant, the tick count, and the place where hits are recorded.
 *
 * <p>The test host sets these fields. A JVM that a test has started has no host, so there the
 * active mutant is read from a file, and the hits are appended to another.
 */
public final class ProbeState {
  static final int NO_MUTANT = -1;
  private static final String MUTANT_FILE = System.getenv("POLYMUT_JAVA_MUTANT_FILE");
  private static final BitSet WRITTEN_HITS = new BitSet();

  /** The file in which a trial sets the byte of each method that it enters. */
  private static final ByteBuffer ENTRY_LOG = mapEntryLog();

  /** Which bytes of that file this run has set, since an array is quicker to read. */
  private static final boolean[] HAS_ENTERED = new boolean[ENTRY_LOG.capacity()];

  static int activeMutant;

  /** The mutants that are on beside {@link #activeMutant}, or null if there are none. */
  static BitSet combined;

  /** Whether instrumented code has been loaded by a loader that outlives the tests. */
  static volatile boolean isUsedOutsideTestLoader;

  static boolean tracing = true;

  /** Null unless this is the test host of a baseline. */
  static TraceData trace;

  /** The number of calls and loop iterations so far. */
  static long ticks;

  static long tickLimit = Long.MAX_VALUE;

  /** Is called for each tick past the limit. It raises the limit, or throws. */
  static Runnable onTickLimit;

  static {
    activate(readMutantFile());
  }

  private ProbeState() {}

  /** Records a hit, and returns whether this probe's mutant is on. */
  public static boolean on(int probe) {
    if (tracing) {
      hit(probe);
    }
    return probe == activeMutant || isCombined(probe);
  }

  /** Records that a method or a constructor is about to run. */
  public static void enter(int probe) {
    if (tracing || probe < HAS_ENTERED.length && !HAS_ENTERED[probe]) {
      recordEntry(probe);
    }
  }

  /** Counts a call or a loop iteration. */
  public static void tick() {
    if (++ticks > tickLimit) {
      onTickLimit.run();
    }
  }

  /** Records that a class loader has loaded instrumented code. */
  public static void recordLoader(ClassLoader loader) {
    if (loader == ProbeState.class.getClassLoader()) {
      isUsedOutsideTestLoader = true;
    }
  }

  /** Records the value of a condition. */
  public static void recordValue(int probe, boolean value) {
    if (tracing && trace != null) {
      trace.value(probe, value);
    }
  }

  /** Records the operands of a comparison, and whether they were equal. */
  public static void recordOperands(int probe, double left, double right, boolean areEqual) {
    if (tracing && trace != null) {
      trace.value(probe, areEqual);
      trace.operands(probe, left, right);
    }
  }

  /** Returns the file to which JVMs that tests have started append their hits. */
  static Path childHitsFile() {
    return Paths.get(MUTANT_FILE + ".hits");
  }

  /** Turns on the mutants whose numbers are in this list, which spaces separate. */
  static void activate(String mutants) {
    String[] numbers = mutants.split(" ");
    BitSet others = numbers.length > 1 ? new BitSet() : null;
    for (int index = 1; index < numbers.length; index++) {
      others.set(Integer.parseInt(numbers[index]));
    }
    activeMutant = Integer.parseInt(numbers[0]);
    combined = others;
    Arrays.fill(HAS_ENTERED, false);
  }

  /** This is a method of its own so that {@link #on} is short enough to be inlined. */
  private static boolean isCombined(int probe) {
    BitSet others = combined;
    return others != null && others.get(probe);
  }

  private static void recordEntry(int probe) {
    if (tracing) {
      hit(probe);
    }
    if (probe < HAS_ENTERED.length && !HAS_ENTERED[probe]) {
      ENTRY_LOG.put(probe, (byte) 1);
      HAS_ENTERED[probe] = true;
    }
  }

  /** Maps the log, which only the sandbox of a trial has. */
  private static ByteBuffer mapEntryLog() {
    File file = new File(MUTANT_FILE + ".entries");
    if (!file.exists()) {
      return ByteBuffer.allocate(0);
    }
    try (RandomAccessFile log = new RandomAccessFile(file, "rw")) {
      return log.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, log.length());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void hit(int probe) {
    if (trace != null) {
      trace.hit(probe);
    } else {
      writeHit(probe);
    }
  }

  private static synchronized void writeHit(int probe) {
    if (WRITTEN_HITS.get(probe)) {
      return;
    }
    WRITTEN_HITS.set(probe);
    byte[] line = (probe + "\n").getBytes(StandardCharsets.US_ASCII);
    try {
      Files.write(childHitsFile(), line, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String readMutantFile() {
    if (MUTANT_FILE == null) {
      throw new IllegalStateException(
          "polymut cannot trace a JVM that a test has started with an empty environment");
    }
    try {
      return Files.readAllLines(Paths.get(MUTANT_FILE)).get(0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
