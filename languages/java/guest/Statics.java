// Reads the static fields of a world's classes, which is where one test can leave state for
// another.
package polymut.guest;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/** A field's name is {@code CLASS#FIELD}. */
final class Statics {
  private static final Predicate<Class<?>> IS_INITIALISED = initialisationTest();

  private final List<Class<?>> loaded;
  private final Set<Class<?>> initialised = new LinkedHashSet<>();
  private final Map<String, Field> fields = new LinkedHashMap<>();

  /** The digest that a field has had at every look so far, or null if there is no such one. */
  private final Map<String, Long> steady = new HashMap<>();

  private final Map<String, Long> latest = new HashMap<>();

  Statics(List<Class<?>> loaded) {
    this.loaded = loaded;
  }

  /** Takes another look, and gives the fields that are new or have changed since the last. */
  List<String> observe() {
    findFields();
    List<String> written = new ArrayList<>();
    fields.forEach(
        (name, field) -> {
          boolean isNew = !latest.containsKey(name);
          Long digest = isNew || latest.get(name) != null ? Digest.of(field) : null;
          if (!Objects.equals(latest.put(name, digest), digest) || isNew) {
            written.add(name);
            steady.put(name, isNew ? digest : null);
          }
        });
    return written;
  }

  Map<String, Long> steadyDigests() {
    return steady;
  }

  List<Class<?>> initialisedClasses() {
    return new ArrayList<>(initialised);
  }

  /** Whether every field that has an expected digest holds it now. */
  boolean match(Map<String, Long> expected) {
    findFields();
    for (Map.Entry<String, Field> field : fields.entrySet()) {
      Long digest = expected.get(field.getKey());
      if (digest != null && !digest.equals(Digest.of(field.getValue()))) {
        return false;
      }
    }
    return true;
  }

  private void findFields() {
    for (Class<?> type : loaded) {
      if (initialised.contains(type) || !IS_INITIALISED.test(type)) {
        continue;
      }
      initialised.add(type);
      for (Field field : Digest.fieldsOf(type)) {
        boolean isMadeUp = field.isSynthetic() && !field.getName().equals("$VALUES");
        if (Modifier.isStatic(field.getModifiers()) && !isMadeUp) {
          fields.put(type.getName() + "#" + field.getName(), field);
        }
      }
    }
  }

  /**
   * Reading a field would initialise its class, and only Unsafe tells whether that has happened.
   */
  private static Predicate<Class<?>> initialisationTest() {
    try {
      boolean isJava8 = System.getProperty("java.specification.version").startsWith("1.");
      Class<?> type = Class.forName(isJava8 ? "sun.misc.Unsafe" : "jdk.internal.misc.Unsafe");
      Field instance = type.getDeclaredField("theUnsafe");
      instance.setAccessible(true);
      Object unsafe = instance.get(null);
      Method isPending = type.getMethod("shouldBeInitialized", Class.class);
      return subject -> {
        try {
          return !(Boolean) isPending.invoke(unsafe, subject);
        } catch (ReflectiveOperationException e) {
          throw new IllegalStateException(e);
        }
      };
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }
}
