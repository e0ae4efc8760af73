// What the probes have seen in a traced run.
package polymut.guest;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;

/** It takes no lock: a race can make a count too low, but never zero. */
final class Tally {
  private static final int BLOCK = 128;

  private final long[] counts;

  /** Which blocks of counts to look at, so that a test that hits little costs little. */
  private final boolean[] touched;

  private final boolean[] hasRun;
  private final boolean[] wasTrue;
  private final boolean[] wasFalse;

  /** The least and the greatest left operand, and then the same for the right. */
  private final double[][] ranges;

  private long postedBytes;

  Tally(int mutants, int probes) {
    counts = new long[mutants];
    touched = new boolean[mutants / BLOCK + 1];
    hasRun = new boolean[probes];
    wasTrue = new boolean[probes];
    wasFalse = new boolean[probes];
    ranges = new double[mutants][];
  }

  void hit(int probe) {
    if (probe >= counts.length) {
      hasRun[probe] = true;
      return;
    }
    counts[probe]++;
    touched[probe / BLOCK] = true;
  }

  void outcome(int probe, boolean value) {
    (value ? wasTrue : wasFalse)[probe] = true;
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

  /** Probes and their counts in turn, since the last call. */
  List<Object> takeHits() {
    takePosted();
    List<Object> hits = new ArrayList<>();
    for (int block = 0; block < touched.length; block++) {
      int end = touched[block] ? Math.min(counts.length, (block + 1) * BLOCK) : 0;
      touched[block] = false;
      for (int probe = block * BLOCK; probe < end; probe++) {
        if (counts[probe] != 0) {
          hits.add(probe);
          hits.add(counts[probe]);
          counts[probe] = 0;
        }
      }
    }
    return hits;
  }

  /** Says which steps have run, which probes saw both outcomes, and which only ever one. */
  void sendOutcomes(Wire wire) {
    for (int probe = counts.length; probe < hasRun.length; probe++) {
      if (hasRun[probe]) {
        wire.send("step", probe);
      }
    }
    for (int probe = 0; probe < counts.length; probe++) {
      double[] range = ranges[probe];
      if (wasTrue[probe] && wasFalse[probe]) {
        wire.send("varies", probe);
      } else if (wasTrue[probe] != wasFalse[probe] && range == null) {
        wire.send("always", probe, wasTrue[probe]);
      } else if (wasTrue[probe] != wasFalse[probe]) {
        wire.send("always", probe, wasTrue[probe], range[0], range[1], range[2], range[3]);
      }
    }
  }

  /** Another JVM reports no values, so it may have seen any. */
  private void takePosted() {
    if (!Files.exists(Board.postedHits())) {
      return;
    }
    try (RandomAccessFile posted = new RandomAccessFile(Board.postedHits().toFile(), "r")) {
      posted.seek(postedBytes);
      for (String line = posted.readLine(); line != null; line = posted.readLine()) {
        int probe = Integer.parseInt(line);
        hit(probe);
        wasTrue[probe] = true;
        wasFalse[probe] = true;
      }
      postedBytes = posted.getFilePointer();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
