// The methods that instrumented code calls: switches, counters and probes.
package polymut.guest;

import java.util.function.IntSupplier;

/**
 * A mutant's probe has the mutant's index as its number. The probes of methods follow the last
 * mutant's, and then those for line coverage.
 *
 * <p>Each test class loader loads this class anew. In a loader that serves a single mutant, that
 * mutant is a constant here, so the JIT compiler can remove every switch.
 */
public final class Probe {
  static final int ANY_MUTANT = -2;
  private static final int MUTANT = mutantOf(Probe.class.getClassLoader());

  private Probe() {}

  /** Returns whether this mutant is turned on. */
  public static boolean on(int probe) {
    return MUTANT == ANY_MUTANT ? ProbeState.on(probe) : probe == MUTANT;
  }

  /** Counts a call or a loop iteration. */
  public static void tick() {
    ProbeState.tick();
  }

  /** Records that a method or a constructor is about to run. */
  public static void enter(int probe) {
    ProbeState.enter(probe);
  }

  /** Records that a statement is about to run. Only the baseline's build calls this. */
  public static void cover(int probe) {
    ProbeState.on(probe);
  }

  /** Records the value of a condition, and returns it. */
  public static boolean condition(int probe, boolean value) {
    if (MUTANT == ANY_MUTANT) {
      ProbeState.recordValue(probe, value);
    }
    return value;
  }

  /**
   * Records the operands of a comparison. Returns a number that compares with 0 as {@code left}
   * does with {@code right}.
   */
  public static double compare(int probe, long left, long right) {
    return recorded(probe, left, right, Long.compare(left, right));
  }

  /** Java compares an integer with a float as two floats. Two doubles could give another result. */
  public static double compare(int probe, float left, float right) {
    return compare(probe, (double) left, (double) right);
  }

  public static double compare(int probe, double left, double right) {
    return recorded(probe, left, right, left == right ? 0 : left - right);
  }

  /** Turns a switched expression into a statement, as the header of a for loop needs. */
  public static void ignore(double value) {}

  public static void ignore(Object value) {}

  private static double recorded(int probe, double left, double right, double sign) {
    if (MUTANT == ANY_MUTANT) {
      ProbeState.recordOperands(probe, left, right, sign == 0);
    }
    return sign;
  }

  /** Uses a JDK interface, since a JVM that a test has started does not have TestClassLoader. */
  private static int mutantOf(ClassLoader loader) {
    ProbeState.recordLoader(loader);
    return loader instanceof IntSupplier ? ((IntSupplier) loader).getAsInt() : ANY_MUTANT;
  }
}
