// What the probes have seen in a traced JVM.
package polymut.guest;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;

/**
 * Collects hits, the values of conditions and the operands of comparisons. It takes no lock: a race
 * can make a count too low, but never zero.
 */
final class TraceData {
  private static final int BLOCK = 128;

  /**
   * A probe that has seen false is also reported as this plus twice its number, and for true one
   * more.
   */
  private static final int FIRST_VALUE_PROBE = 1 << 30;

  /** The hits of each mutant's and method's probe since they were last taken. */
  private final long[] counts;

  /** Which blocks of counts may be above zero, so that a test with few hits is cheap to report. */
  private final boolean[] touched;

  /** Which probes for line coverage have been hit. Their numbers follow those of the methods. */
  private final boolean[] isCovered;

  /**
   * The values of each probe since its hits were last taken: bit 0 for false, and bit 1 for true.
   */
  private final byte[] recentValues;

  private final boolean[] wasTrue;
  private final boolean[] wasFalse;

  /**
   * For each comparison, the least and the greatest left operand, and then the same for the right.
   */
  private final double[][] ranges;

  private long childBytesRead;

  TraceData(int counted, int probes) {
    counts = new long[counted];
    touched = new boolean[counted / BLOCK + 1];
    isCovered = new boolean[probes];
    recentValues = new byte[probes];
    wasTrue = new boolean[probes];
    wasFalse = new boolean[probes];
    ranges = new double[counted][];
  }

  void hit(int probe) {
    if (probe >= counts.length) {
      isCovered[probe] = true;
      return;
    }
    counts[probe]++;
    touched[probe / BLOCK] = true;
  }

  void value(int probe, boolean value) {
    (value ? wasTrue : wasFalse)[probe] = true;
    recentValues[probe] |= (byte) (value ? 2 : 1);
  }

  void operands(int probe, double left, double right) {
    double[] range = ranges[probe];
    if (range == null) {
      ranges[probe] = new double[] {left, left, right, right};
    } else if (!(range[0] <= left && left <= range[1] && range[2] <= right && right <= range[3])) {
      range[0] = Math.min(range[0], left);
      range[1] = Math.max(range[1], left);
      range[2] = Math.min(range[2], right);
      range[3] = Math.max(range[3], right);
    }
  }

  /** Returns each probe that was hit since the last call, followed by its count. */
  List<Object> takeHits() {
    readChildHits();
    List<Object> hits = new ArrayList<>();
    for (int block = 0; block < touched.length; block++) {
      int end = touched[block] ? Math.min(counts.length, (block + 1) * BLOCK) : 0;
      touched[block] = false;
      for (int probe = block * BLOCK; probe < end; probe++) {
        if (counts[probe] != 0) {
          hits.add(probe);
          hits.add(counts[probe]);
          counts[probe] = 0;
          for (int value = 0; value < 2; value++) {
            if ((recentValues[probe] >> value & 1) != 0) {
              hits.add(FIRST_VALUE_PROBE + 2 * probe + value);
              hits.add(1);
            }
          }
          recentValues[probe] = 0;
        }
      }
    }
    return hits;
  }

  /** Sends which statements were covered, and which conditions had both values or always one. */
  void sendProbes(Channel channel) {
    for (int probe = counts.length; probe < isCovered.length; probe++) {
      if (isCovered[probe]) {
        channel.send("covered", probe);
      }
    }
    for (int probe = 0; probe < counts.length; probe++) {
      double[] range = ranges[probe];
      if (wasTrue[probe] && wasFalse[probe]) {
        channel.send("both", probe);
      } else if (wasTrue[probe] != wasFalse[probe] && range == null) {
        channel.send("always", probe, wasTrue[probe]);
      } else if (wasTrue[probe] != wasFalse[probe]) {
        channel.send("always", probe, wasTrue[probe], range[0], range[1], range[2], range[3]);
      }
    }
  }

  /**
   * Adds the hits of JVMs that tests have started. They report no values, so both count as seen.
   */
  private void readChildHits() {
    if (!Files.exists(ProbeState.childHitsFile())) {
      return;
    }
    try (RandomAccessFile file = new RandomAccessFile(ProbeState.childHitsFile().toFile(), "r")) {
      file.seek(childBytesRead);
      for (String line = file.readLine(); line != null; line = file.readLine()) {
        int probe = Integer.parseInt(line);
        hit(probe);
        value(probe, true);
        value(probe, false);
      }
      childBytesRead = file.getFilePointer();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
