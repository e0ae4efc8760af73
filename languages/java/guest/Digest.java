// Sums up all that a static field holds, so that equal state has one digest in any loader and any
// JVM.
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

/** The JDK's objects are closed to reflection, so they are read through their methods. */
final class Digest {
  private static final int MOST_OBJECTS = 50_000;

  /** Their text is all their state. */
  private static final Pattern VALUES =
      Pattern.compile(
          "java\\.(time|math)\\..*|sun\\.nio\\.(cs\\..*|fs\\..*Path)|java\\.io\\.File|java\\.net\\.UR[IL]"
              + "|java\\.lang\\.(String|StringBuilder|StringBuffer|Boolean|Character|Class)"
              + "|java\\.util\\.(Locale|UUID|Currency|Date|BitSet|Optional\\w+|regex\\.Pattern)"
              + "|java\\.util\\.concurrent\\.atomic\\.Atomic(Boolean|IntegerArray|LongArray)");

  /** They have no state that a test could leave for another. */
  private static final Pattern INERT =
      Pattern.compile(
          "java\\.lang\\.(Object|\\w+(Error|Exception)|(reflect|invoke)\\..*)|java\\.io\\.PrintStream"
              + "|java\\..*(\\$\\$Lambda.*|Comparator2?|Base64\\$.*)|java\\.util\\.concurrent\\.locks\\..*"
              + "|(java|jdk|sun|org\\.(slf4j|apache|jboss)|ch\\.qos)\\..*(Logger\\w*|Log)");

  /** A class that extends one of these inherits no hidden state. */
  private static final Pattern PLAIN_BASES =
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

  private Digest() {}

  /** Null if the field holds something whose state cannot be read. */
  static Long of(Field field) {
    try {
      return new Digest().digest(field.get(null));
    } catch (IllegalAccessException | RuntimeException | StackOverflowError e) {
      return null;
    }
  }

  /** None if the type of one cannot be loaded. */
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
    if (layout.isValue || layout.isInert) {
      return mix(layout.name, layout.isValue ? value.toString().hashCode() : 0);
    }
    // An object that holds itself stands for its class there.
    Long known = seen.putIfAbsent(value, layout.name);
    if (known != null) {
      return known;
    }
    if (seen.size() > MOST_OBJECTS) {
      throw new IllegalStateException("too large");
    }
    long sum = mix(layout.name, contents(value, layout));
    for (Field field : layout.fields) {
      sum = mix(sum, digest(field.get(value)));
    }
    seen.put(value, sum);
    return sum;
  }

  /** What an object holds apart from its readable fields. */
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

  /** How the objects of one class are read. */
  private static final class Layout {
    final long name;
    final boolean isValue;
    final boolean isInert;
    final boolean hasHiddenState;
    final List<Field> fields = new ArrayList<>();

    Layout(Class<?> type) {
      name = type.getName().replaceFirst("\\$\\$Lambda.*", "").hashCode();
      isValue =
          VALUES.matcher(type.getName()).matches()
              || isOfJdk(type) && Number.class.isAssignableFrom(type);
      isInert =
          !(type.getClassLoader() instanceof World && isLocal(type))
              && INERT.matcher(type.getName()).matches();
      Class<?> level = type;
      for (; !isOfJdk(level) && !isInert; level = level.getSuperclass()) {
        fields.addAll(fieldsOf(level));
      }
      fields.removeIf(field -> Modifier.isStatic(field.getModifiers()));
      hasHiddenState = !PLAIN_BASES.matcher(level.getName()).matches();
    }

    private static boolean isLocal(Class<?> type) {
      return ((World) type.getClassLoader()).projectClasses.contains(type);
    }

    private static boolean isOfJdk(Class<?> type) {
      return type.getClassLoader() == null
          || type.getClassLoader() == World.class.getClassLoader().getParent();
    }
  }
}
