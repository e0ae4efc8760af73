// Runs tests with JUnit 4, as Surefire's providers for it do.
package polymut.guest;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.junit.Test;
import org.junit.runner.Description;
import org.junit.runner.Request;
import org.junit.runner.RunWith;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.NoTestsRemainException;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import org.junit.runner.notification.RunNotifier;

/** A test's id is its display name, which holds its class. */
final class JUnit4Driver extends Driver {
  private final BiPredicate<String, String> requested;

  JUnit4Driver(Map<String, String> settings) throws ReflectiveOperationException {
    requested = requested(settings);
  }

  @Override
  void run(Map<Class<?>, List<String>> selection, Recorder recorder) {
    for (Class<?> type : selection.keySet()) {
      if (!Modifier.isAbstract(type.getModifiers()) && holdsTests(type)) {
        run(type, new HashSet<>(selection.get(type)), recorder);
      }
    }
  }

  private void run(Class<?> type, Set<String> ids, Recorder recorder) {
    Runner runner = Request.aClass(type).getRunner();
    Predicate<Description> isWanted =
        test ->
            (ids.isEmpty() || ids.contains(test.getDisplayName()))
                && requested.test(test.getClassName(), test.getMethodName());
    try {
      if (holds(runner.getDescription(), isWanted.negate())) {
        filterOf(isWanted).apply(runner);
      }
    } catch (NoTestsRemainException e) {
      return;
    }
    Listener listener = new Listener(recorder);
    listener.declare(runner.getDescription());
    RunNotifier notifier = new RunNotifier();
    notifier.addListener(listener);
    recorder.open(listener.tests.values());
    runner.run(notifier);
    recorder.close();
  }

  private static boolean holdsTests(Class<?> type) {
    if (type == null) {
      return false;
    }
    for (Method method : type.getDeclaredMethods()) {
      boolean isSuite =
          method.getName().equals("suite") && Modifier.isStatic(method.getModifiers());
      if (isSuite || method.isAnnotationPresent(Test.class)) {
        return true;
      }
    }
    return type.isAnnotationPresent(RunWith.class)
        || junit.framework.Test.class.isAssignableFrom(type)
        || holdsTests(type.getSuperclass());
  }

  private static boolean holds(Description node, Predicate<Description> isMeant) {
    return node.isTest()
        ? isMeant.test(node)
        : node.getChildren().stream().anyMatch(child -> holds(child, isMeant));
  }

  private static Filter filterOf(Predicate<Description> isWanted) {
    return new Filter() {
      @Override
      public boolean shouldRun(Description node) {
        return holds(node, isWanted);
      }

      @Override
      public String describe() {
        return "the tests of a trial";
      }
    };
  }

  private static final class Listener extends RunListener {
    final Map<String, Integer> tests = new HashMap<>();
    private final Recorder recorder;
    private boolean aborted;

    Listener(Recorder recorder) {
      this.recorder = recorder;
    }

    void declare(Description node) {
      node.getChildren().forEach(this::declare);
      if (node.isTest()) {
        String method = node.getMethodName() == null ? "" : node.getMethodName();
        tests.computeIfAbsent(
            node.getDisplayName(), id -> recorder.declare(id, node.getClassName(), method));
      }
    }

    @Override
    public void testStarted(Description test) {
      aborted = false;
      Integer known = tests.get(test.getDisplayName());
      recorder.open(known == null ? tests.values() : Collections.singleton(known));
    }

    @Override
    public void testFailure(Failure failure) {
      recorder.fail(failure.getException());
    }

    @Override
    public void testAssumptionFailure(Failure failure) {
      aborted = true;
    }

    @Override
    public void testFinished(Description test) {
      if (!aborted) {
        recorder.count();
      }
      recorder.close();
    }
  }
}
