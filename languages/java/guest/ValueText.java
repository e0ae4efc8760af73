// Describes values for the call log.
package polymut.guest;

import java.io.File;
import java.io.StringWriter;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Describes one value by its content. It reads fields, since few classes print all of theirs. */
final class ValueText {
  private static final String LEFT_OUT = "\u2026";
  private static final int MAX_PARTS = 120;
  private static final int MAX_DEPTH = 4;
  private static final int MAX_TEXT_LENGTH = 1000;

  /** The JDK's types whose objects print their whole value. */
  private static final Class<?>[] PRINTED = {
    Number.class,
    Boolean.class,
    Class.class,
    File.class,
    Path.class,
    java.net.URI.class,
    java.net.URL.class,
    java.time.temporal.TemporalAccessor.class,
    java.time.temporal.TemporalAmount.class,
    java.util.Date.class,
    java.util.Locale.class,
    java.util.UUID.class,
    java.util.regex.Pattern.class
  };

  private int partsLeft = MAX_PARTS;

  private ValueText() {}

  /** Returns a description on one line, with an ellipsis for each part that is left out. */
  static String of(Object value) {
    try {
      return new ValueText()
          .describe(value, 0)
          .replace("\t", "\\t")
          .replace("\n", "\\n")
          .replace("\r", "\\r");
    } catch (RuntimeException e) {
      return LEFT_OUT;
    }
  }

  /** Returns whether a value is one that no call can change. */
  static boolean isScalar(Object value) {
    return value == null
        || value instanceof String
        || value instanceof Number
        || value instanceof Boolean
        || value instanceof Character
        || value instanceof Enum;
  }

  private String describe(Object value, int depth) {
    partsLeft--;
    if (value == null) {
      return "null";
    } else if (value instanceof Enum) {
      return ((Enum<?>) value).name();
    } else if (value.getClass().isSynthetic() || depth > MAX_DEPTH) {
      return LEFT_OUT;
    }
    Class<?> type = value.getClass();
    Function<Object, String> inner = item -> describe(item, depth + 1);
    if (type.isArray()) {
      Iterable<Integer> indexes = IntStream.range(0, Array.getLength(value))::iterator;
      return "[" + joined(indexes, index -> inner.apply(Array.get(value, index))) + "]";
    } else if (value instanceof Throwable) {
      return type.getSimpleName() + "(" + inner.apply(((Throwable) value).getMessage()) + ")";
    } else if (isOfJdk(type)) {
      return describeOfJdk(value, inner);
    }
    List<Field> fields = new ArrayList<>();
    for (; !isOfJdk(type); type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers()) && !field.isSynthetic()) {
          fields.add(field);
        }
      }
    }
    String own = joined(fields, field -> field.getName() + "=" + inner.apply(read(field, value)));
    boolean isWhole = type == Object.class || type.getName().equals("java.lang.Record");
    return value.getClass().getSimpleName() + "{" + own + (isWhole ? "" : LEFT_OUT) + "}";
  }

  private String describeOfJdk(Object value, Function<Object, String> inner) {
    if (value instanceof CharSequence || value instanceof StringWriter) {
      String text = value.toString();
      boolean isLong = text.length() > MAX_TEXT_LENGTH;
      return '"' + (isLong ? text.substring(0, MAX_TEXT_LENGTH) + LEFT_OUT : text) + '"';
    } else if (value instanceof Character) {
      return "'" + value + "'";
    } else if (value instanceof Optional) {
      return "Optional[" + ((Optional<?>) value).map(inner).orElse("") + "]";
    } else if (value instanceof Collection) {
      return "[" + joined((Collection<?>) value, inner) + "]";
    } else if (value instanceof Map) {
      return "{"
          + joined(
              ((Map<?, ?>) value).entrySet(),
              entry -> inner.apply(entry.getKey()) + "=" + inner.apply(entry.getValue()))
          + "}";
    }
    for (Class<?> type : PRINTED) {
      if (type.isInstance(value)) {
        return value.toString();
      }
    }
    return value.getClass().getSimpleName() + LEFT_OUT;
  }

  private <T> String joined(Iterable<T> items, Function<? super T, String> describe) {
    StringJoiner texts = new StringJoiner(", ");
    for (T item : items) {
      if (partsLeft <= 0) {
        return texts.add(LEFT_OUT).toString();
      }
      texts.add(describe.apply(item));
    }
    return texts.toString();
  }

  private static boolean isOfJdk(Class<?> type) {
    return type.getClassLoader() == null || type.getName().startsWith("java.");
  }

  private static Object read(Field field, Object owner) {
    try {
      field.setAccessible(true);
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }
}
