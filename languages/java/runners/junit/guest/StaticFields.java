// Watches the project's static fields, through which one test can leave state for another.
package polymut.guest;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * The static fields of the initialised classes in one loader. Each is named {@code CLASS#FIELD}.
 */
final class StaticFields {
  private final List<Class<?>> loaded;
  private final Set<Class<?>> initialised = new LinkedHashSet<>();
  private final Map<String, Field> fields = new LinkedHashMap<>();

  /** The digest that each field has had whenever it was read, or null if it has had several. */
  private final Map<String, Long> stable = new HashMap<>();

  /** The digest that each field had when it was last read, or null if it is unreadable. */
  private final Map<String, Long> latest = new HashMap<>();

  StaticFields(List<Class<?>> loaded) {
    this.loaded = loaded;
  }

  /** Reads the fields again, and returns those that are new or have changed since the last call. */
  List<String> findWritten() {
    findFields();
    List<String> written = new ArrayList<>();
    fields.forEach(
        (name, field) -> {
          boolean isNew = !latest.containsKey(name);
          Long digest = isNew || latest.get(name) != null ? StateDigest.of(field) : null;
          if (!Objects.equals(latest.put(name, digest), digest) || isNew) {
            written.add(name);
            stable.put(name, isNew ? digest : null);
          }
        });
    return written;
  }

  Map<String, Long> stableDigests() {
    return stable;
  }

  List<Class<?>> initialisedClasses() {
    return new ArrayList<>(initialised);
  }

  /** Returns whether every field that has an expected digest has that digest now. */
  boolean haveDigests(Map<String, Long> expected) {
    findFields();
    for (Map.Entry<String, Field> field : fields.entrySet()) {
      Long digest = expected.get(field.getKey());
      if (digest != null && !digest.equals(StateDigest.of(field.getValue()))) {
        return false;
      }
    }
    return true;
  }

  private void findFields() {
    for (Class<?> type : loaded) {
      if (initialised.contains(type) || !JdkInternals.isInitialised(type)) {
        continue;
      }
      initialised.add(type);
      for (Field field : StateDigest.fieldsOf(type)) {
        boolean isGenerated = field.isSynthetic() && !field.getName().equals("$VALUES");
        if (Modifier.isStatic(field.getModifiers()) && !isGenerated) {
          fields.put(type.getName() + "#" + field.getName(), field);
        }
      }
    }
  }
}
