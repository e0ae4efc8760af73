// Finds the threads that tests leave running.
package polymut.guest;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Watches the threads that were started after this object was made. */
final class LeftoverThreads {
  private static final int MAX_IDLE = 200;
  private static final int GRACE_MILLISECONDS = 30;

  private final List<Thread> hostThreads = all();

  /**
   * Returns whether such threads could disturb another trial. An idle pool cannot. A thread that
   * computes, listens on a port or waits for a child process counts as running.
   */
  boolean couldDisturbTests() {
    List<Thread> left = leftOver();
    for (Thread thread : left) {
      for (int waited = 0; thread.getState() == Thread.State.RUNNABLE; waited++) {
        if (waited == GRACE_MILLISECONDS) {
          return true;
        }
        LockSupport.parkNanos(1_000_000);
      }
    }
    return left.size() > MAX_IDLE;
  }

  /** Returns whether any such thread is alive. */
  boolean exist() {
    return !leftOver().isEmpty();
  }

  private List<Thread> leftOver() {
    List<Thread> left = all();
    left.removeIf(
        thread -> hostThreads.contains(thread) || thread.getName().equals("Attach Listener"));
    return left;
  }

  private static List<Thread> all() {
    ThreadGroup root = Thread.currentThread().getThreadGroup();
    while (root.getParent() != null) {
      root = root.getParent();
    }
    Thread[] threads = new Thread[root.activeCount() + MAX_IDLE];
    return new ArrayList<>(Arrays.asList(threads).subList(0, root.enumerate(threads)));
  }
}
