// Asks Surefire's own classes which tests its settings select.
package polymut.guest;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Uses reflection, since each version of Surefire reads groups and patterns in its own way. */
final class SurefireFilters {
  private static final String PACKAGE = "org.apache.maven.surefire.";

  private SurefireFilters() {}

  /** Returns a class of Surefire, or null if this build does not use it. */
  static Class<?> find(String name) {
    try {
      return Class.forName(name);
    } catch (ClassNotFoundException e) {
      return null;
    }
  }

  /** Returns Surefire's reading of {@code -Dtest}. */
  static Object testList(Map<String, String> settings) throws ReflectiveOperationException {
    Class<?> type = find(PACKAGE + "api.testset.TestListResolver");
    return (type == null ? Class.forName(PACKAGE + "testset.TestListResolver") : type)
        .getConstructor(String.class)
        .newInstance(settings.getOrDefault("requestedTest", ""));
  }

  /** Returns the JUnit 4 filter for the selected categories, or null if there is none. */
  static Object categoryFilter(Map<String, String> settings) throws ReflectiveOperationException {
    Class<?> type = find(PACKAGE + "common.junit48.FilterFactory");
    if (type == null || !settings.containsKey("groups") && !settings.containsKey("excludegroups")) {
      return null;
    }
    ClassLoader tests = Thread.currentThread().getContextClassLoader();
    Object factory = type.getConstructor(ClassLoader.class).newInstance(tests);
    return type.getMethod("createGroupFilter", Map.class).invoke(factory, settings);
  }

  /** Returns Surefire's provider for the JUnit Platform, or null if this build does not use it. */
  static Object platformProvider(Map<String, String> settings) throws ReflectiveOperationException {
    Class<?> type = find(PACKAGE + "junitplatform.JUnitPlatformProvider");
    if (type == null) {
      return null;
    }
    InvocationHandler answers =
        (self, method, arguments) -> {
          switch (method.getName()) {
            case "getProviderProperties":
              return settings;
            case "getTestRequest":
              return testRequest(method.getReturnType(), testList(settings));
            default:
              return emptyValue(method.getReturnType());
          }
        };
    Constructor<?> constructor = type.getConstructors()[0];
    return constructor.newInstance(
        Proxy.newProxyInstance(type.getClassLoader(), constructor.getParameterTypes(), answers));
  }

  /** Reads a field of the provider, which has no methods for them before Surefire 3. */
  static Object field(Object provider, String name) throws ReflectiveOperationException {
    Field field = provider.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field.get(provider);
  }

  private static Object testRequest(Class<?> type, Object testList)
      throws ReflectiveOperationException {
    Constructor<?> constructor = type.getConstructors()[0];
    List<Object> arguments = new ArrayList<>();
    for (Class<?> parameter : constructor.getParameterTypes()) {
      arguments.add(parameter.isInstance(testList) ? testList : emptyValue(parameter));
    }
    return constructor.newInstance(arguments.toArray());
  }

  private static Object emptyValue(Class<?> type) {
    if (type == boolean.class) {
      return false;
    }
    if (type == int.class) {
      return 0;
    }
    return type == List.class ? new ArrayList<>() : null;
  }
}
