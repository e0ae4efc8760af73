// Hashes all the state that a static field holds.
package polymut.guest;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;

/**
 * Equal state has the same digest in any class loader and any JVM. The JDK's objects are closed to
 * reflection, so they are read through their methods.
 */
final class StateDigest {
  private static final int MAX_OBJECTS = 50_000;

  /** The classes whose {@code toString} shows all of their state. */
  private static final Pattern VALUE_TYPES =
      Pattern.compile(
          "java\\.(time|math)\\..*|sun\\.nio\\.(cs\\..*|fs\\..*Path)|java\\.io\\.File|java\\.net\\.UR[IL]"
              + "|java\\.lang\\.(String|StringBuilder|StringBuffer|Boolean|Character|Class)"
              + "|java\\.util\\.(Locale|UUID|Currency|Date|BitSet|Optional\\w+|regex\\.Pattern)"
              + "|java\\.util\\.concurrent\\.atomic\\.Atomic(Boolean|IntegerArray|LongArray)");

  /** The classes that have no state which one test could leave for another. */
  private static final Pattern STATELESS_TYPES =
      Pattern.compile(
          "java\\.lang\\.(Object|\\w+(Error|Exception)|(reflect|invoke)\\..*)|java\\.io\\.PrintStream"
              + "|java\\..*(\\$\\$Lambda.*|Comparator2?|Base64\\$.*)|java\\.util\\.concurrent\\.locks\\..*"
              + "|(java|jdk|sun|org\\.(slf4j|apache|jboss)|ch\\.qos)\\..*(Logger\\w*|Log)");

  /** The JDK classes from which a subclass inherits no hidden state. */
  private static final Pattern STATELESS_BASES =
      Pattern.compile(
          "java\\.lang\\.(Object|Enum|Record|Number|Throwable|\\w*Error|\\w*Exception)");

  private static final ClassValue<Layout> LAYOUTS =
      new ClassValue<Layout>() {
        @Override
        protected Layout computeValue(Class<?> type) {
          return new Layout(type);
        }
      };

  private final Map<Object, Long> seen = new IdentityHashMap<>();

  private StateDigest() {}

  /** Returns the digest of a static field, or null if some of its state cannot be read. */
  static Long of(Field field) {
    try {
      return new StateDigest().digest(field.get(null));
    } catch (IllegalAccessException | RuntimeException | StackOverflowError e) {
      return null;
    }
  }

  /**
   * Returns a class's own fields, made accessible. It is empty if the type of one cannot be loaded.
   */
  static List<Field> fieldsOf(Class<?> type) {
    try {
      Field[] fields = type.getDeclaredFields();
      Field.setAccessible(fields, true);
      return Arrays.asList(fields);
    } catch (LinkageError e) {
      return new ArrayList<>();
    }
  }

  private long digest(Object value) throws IllegalAccessException {
    if (value == null) {
      return 0;
    }
    Layout layout = LAYOUTS.get(value.getClass());
    if (layout.isValue || layout.isStateless) {
      return mix(layout.name, layout.isValue ? value.toString().hashCode() : 0);
    }
    // A reference back to an object that is still being read counts as the name of its class.
    Long known = seen.putIfAbsent(value, layout.name);
    if (known != null) {
      return known;
    }
    if (seen.size() > MAX_OBJECTS) {
      throw new IllegalStateException("too large");
    }
    long sum = mix(layout.name, contents(value, layout));
    for (Field field : layout.fields) {
      sum = mix(sum, digest(field.get(value)));
    }
    seen.put(value, sum);
    return sum;
  }

  /** Returns the digest of what an object holds apart from the fields that reflection can read. */
  private long contents(Object value, Layout layout) throws IllegalAccessException {
    long sum = 0;
    if (value instanceof Object[]) {
      for (int index = 0; index < Array.getLength(value); index++) {
        sum = mix(sum, digest(Array.get(value, index)));
      }
    } else if (value.getClass().isArray()) {
      sum = Arrays.deepHashCode(new Object[] {value});
    } else if (value instanceof Enum) {
      sum = ((Enum<?>) value).ordinal();
    } else if (!layout.hasHiddenState) {
      sum = 0;
    } else if (value instanceof Map) {
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
        sum += mix(digest(entry.getKey()), digest(entry.getValue()));
      }
    } else if (value instanceof Collection) {
      for (Object element : (Collection<?>) value) {
        sum = value instanceof Set ? sum + digest(element) : mix(sum, digest(element));
      }
    } else if (value instanceof AtomicReference) {
      sum = digest(((AtomicReference<?>) value).get());
    } else if (value instanceof Optional) {
      sum = digest(((Optional<?>) value).orElse(null));
    } else {
      throw new IllegalStateException("opaque");
    }
    return sum;
  }

  private static long mix(long first, long second) {
    long mixed = (first * 31 + second + 1) * 0x9E3779B97F4A7C15L;
    return mixed ^ (mixed >>> 29);
  }

  /** Says how the objects of one class are read. */
  private static final class Layout {
    final long name;
    final boolean isValue;
    final boolean isStateless;
    final boolean hasHiddenState;
    final List<Field> fields = new ArrayList<>();

    Layout(Class<?> type) {
      name = type.getName().replaceFirst("\\$\\$Lambda.*", "").hashCode();
      isValue =
          VALUE_TYPES.matcher(type.getName()).matches()
              || isOfJdk(type) && Number.class.isAssignableFrom(type);
      isStateless =
          !(type.getClassLoader() instanceof TestClassLoader && isProjectClass(type))
              && STATELESS_TYPES.matcher(type.getName()).matches();
      Class<?> level = type;
      for (; !isOfJdk(level) && !isStateless; level = level.getSuperclass()) {
        fields.addAll(fieldsOf(level));
      }
      fields.removeIf(field -> Modifier.isStatic(field.getModifiers()));
      hasHiddenState = !STATELESS_BASES.matcher(level.getName()).matches();
    }

    private static boolean isProjectClass(Class<?> type) {
      return ((TestClassLoader) type.getClassLoader()).projectClasses.contains(type);
    }

    private static boolean isOfJdk(Class<?> type) {
      return type.getClassLoader() == null
          || type.getClassLoader() == TestClassLoader.class.getClassLoader().getParent();
    }
  }
}
