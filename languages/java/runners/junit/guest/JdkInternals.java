// Reads what only the JDK's Unsafe can tell.
package polymut.guest;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** Looks at classes and static fields without changing them, and without opening any module. */
final class JdkInternals {
  private static final boolean IS_JAVA_8 =
      System.getProperty("java.specification.version").startsWith("1.");
  private static final Object UNSAFE = unsafe();
  private static final Method IS_PENDING = method("shouldBeInitialized", Class.class);
  private static final Map<String, Supplier<Object>> READERS = new HashMap<>();

  private JdkInternals() {}

  /** Returns whether a class is initialised. Reading one of its fields would initialise it. */
  static boolean isInitialised(Class<?> type) {
    return !(Boolean) call(IS_PENDING, type);
  }

  /** Returns whether this JDK has a class with this name, and that is initialised. */
  static boolean isInitialised(String name) {
    try {
      return isInitialised(Class.forName(name, false, JdkInternals.class.getClassLoader()));
    } catch (ClassNotFoundException e) {
      return false;
    }
  }

  /** Returns the object in {@code CLASS#FIELD}, or null if this JDK has no such field. */
  static Object staticField(String name) {
    return READERS.computeIfAbsent(name, JdkInternals::reader).get();
  }

  private static Supplier<Object> reader(String name) {
    try {
      Field field = Class.forName(name.split("#")[0]).getDeclaredField(name.split("#")[1]);
      Object base = call(method("staticFieldBase", Field.class), field);
      Object offset = call(method("staticFieldOffset", Field.class), field);
      boolean isRenamed =
          !System.getProperty("java.specification.version").matches("1\\..*|9|1[01]");
      Method read = method(isRenamed ? "getReference" : "getObject", Object.class, long.class);
      return () -> call(read, base, offset);
    } catch (ClassNotFoundException | NoSuchFieldException e) {
      return () -> null;
    }
  }

  private static Object unsafe() {
    try {
      Class<?> type = Class.forName(IS_JAVA_8 ? "sun.misc.Unsafe" : "jdk.internal.misc.Unsafe");
      Field instance = type.getDeclaredField("theUnsafe");
      instance.setAccessible(true);
      return instance.get(null);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Method method(String name, Class<?>... parameters) {
    try {
      return UNSAFE.getClass().getMethod(name, parameters);
    } catch (NoSuchMethodException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Object call(Method method, Object... arguments) {
    try {
      return method.invoke(UNSAFE, arguments);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }
}
