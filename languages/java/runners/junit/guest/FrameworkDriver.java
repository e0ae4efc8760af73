// The interface between the test host and a test framework.
package polymut.guest;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;

/**
 * Runs tests with one framework. A driver is compiled against the project's own version of that
 * framework, and each instance serves one class loader.
 */
abstract class FrameworkDriver {
  static final BiPredicate<String, String> EVERY_TEST = (type, method) -> true;

  /**
   * Runs tests, and reports what happens.
   *
   * @param selection for each class, the ids of the tests to run, or an empty list for all
   */
  abstract void run(Map<Class<?>, List<String>> selection, RunReporter reporter) throws Exception;

  /** Releases the framework's resources before the class loader is dropped. */
  void close() throws Exception {}

  /**
   * Returns whether the build selects a class and a method: by the setting {@code selectedTests},
   * which has a line {@code CLASS#METHOD} for each, or by {@code -Dtest} as Surefire itself reads
   * it.
   */
  static BiPredicate<String, String> requestedTests(Map<String, String> settings)
      throws ReflectiveOperationException {
    if (settings.containsKey("selectedTests")) {
      Set<String> selected =
          new HashSet<>(Arrays.asList(settings.get("selectedTests").split("\n")));
      return (type, method) ->
          method == null || selected.contains(type + "#" + method.split("[(\\[{]", 2)[0]);
    }
    String patterns = settings.getOrDefault("requestedTest", "");
    if (!patterns.contains("#")) {
      return EVERY_TEST;
    }
    Object resolver = SurefireFilters.testList(settings);
    Method shouldRun = resolver.getClass().getMethod("shouldRun", String.class, String.class);
    return (type, method) -> {
      try {
        return (Boolean) shouldRun.invoke(resolver, type.replace('.', '/') + ".class", method);
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException(e);
      }
    };
  }
}
