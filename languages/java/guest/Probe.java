// What instrumented code calls: the switches, the counters and the infection probes.
package polymut.guest;

import java.util.function.IntSupplier;

/**
 * A probe's number is its mutant's index. Those of line coverage come after the last mutant's.
 *
 * <p>Each world loads this class anew. In one that serves a single mutant, that mutant is a
 * constant here, so the JIT compiler drops every switch.
 */
public final class Probe {
  static final int ANY_MUTANT = -2;
  private static final int MUTANT = mutantOf(Probe.class.getClassLoader());

  private Probe() {}

  public static boolean on(int probe) {
    return MUTANT == ANY_MUTANT ? Board.on(probe) : probe == MUTANT;
  }

  public static void tick() {
    Board.tick();
  }

  /** A statement is about to run. Only the baseline's build calls this. */
  public static void ran(int probe) {
    Board.on(probe);
  }

  /** Notes the value of a condition, and hands it on. */
  public static boolean test(int probe, boolean value) {
    if (MUTANT == ANY_MUTANT) {
      Board.noteOutcome(probe, value);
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

  private static double noted(int probe, double left, double right, double order) {
    if (MUTANT == ANY_MUTANT) {
      Board.noteOperands(probe, left, right, order == 0);
    }
    return order;
  }

  /** A JVM that a test has started knows no class World. */
  private static int mutantOf(ClassLoader loader) {
    return loader instanceof IntSupplier ? ((IntSupplier) loader).getAsInt() : ANY_MUTANT;
  }
}
