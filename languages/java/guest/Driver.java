// What a test framework must do for the host.
package polymut.guest;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;

/**
 * A driver is compiled against the project's own version of its framework, and serves one world.
 */
abstract class Driver {
  /**
   * Runs the tests and tells the recorder.
   *
   * @param selection for each class, the ids of the tests to run; none stands for all
   */
  abstract void run(Map<Class<?>, List<String>> selection, Recorder recorder) throws Exception;

  void close() throws Exception {}

  /** Surefire's own reading of {@code -Dtest}, asked with the names of a class and a method. */
  static BiPredicate<String, String> requested(Map<String, String> settings)
      throws ReflectiveOperationException {
    String patterns = settings.getOrDefault("requestedTest", "");
    if (!patterns.contains("#")) {
      return (type, method) -> true;
    }
    Class<?> resolverType = Class.forName("org.apache.maven.surefire.api.testset.TestListResolver");
    Object resolver = resolverType.getConstructor(String.class).newInstance(patterns);
    Method shouldRun = resolverType.getMethod("shouldRun", String.class, String.class);
    return (type, method) -> {
      try {
        return (Boolean) shouldRun.invoke(resolver, type.replace('.', '/') + ".class", method);
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException(e);
      }
    };
  }
}
