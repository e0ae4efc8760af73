// A Maven core extension that records how the build compiles each module and starts its tests.
package polymut.guest;

import static polymut.guest.ProjectRecorder.get;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;

/**
 * Gives each execution of a goal a numbered folder below {@code polymut.records}, and writes
 * properties files into it. {@code maven_records.rs} lists and reads them.
 *
 * <p>Maven and its plugins are called by reflection, so that this compiles without them.
 */
public final class MavenRecorder implements MojoExecutionListener {
  private static final String TOOL_OPTIONS = "JAVA_TOOL_OPTIONS";

  private final AtomicInteger executions = new AtomicInteger();

  /** The folder of the goal that each of Maven's threads is executing. */
  private final ThreadLocal<Path> folders = new ThreadLocal<>();

  @Override
  public void beforeMojoExecution(MojoExecutionEvent event) {
    try {
      Object session = get(event, "getSession");
      Properties given = (Properties) get(session, "getUserProperties");
      if (!given.containsKey("polymut.records")) {
        return;
      }
      Path records = Paths.get(given.getProperty("polymut.records"));
      int number = executions.getAndIncrement();
      String invokerRepository = number == 0 ? InvokerRecorder.repository(session) : null;
      if (invokerRepository != null) {
        Files.write(records.resolve("invoker"), invokerRepository.getBytes(StandardCharsets.UTF_8));
      }
      if (number == 0 && ProjectRecorder.hasIntegrationTests(session)) {
        Files.createFile(records.resolve("integration-tests"));
        if (given.containsKey("polymut.stopForIntegrationTests")) {
          throw new IllegalStateException("polymut starts again, with `verify`");
        }
      }
      Path folder = Files.createDirectories(records.resolve("" + number));
      folders.set(folder);
      Object mojo = get(event, "getMojo");
      String plugin = (String) get(get(event, "getExecution"), "getArtifactId");
      Properties execution = new Properties();
      execution.put("plugin", plugin);
      execution.put("goal", get(get(event, "getExecution"), "getGoal"));
      execution.put("javaHome", System.getProperty("java.home"));
      if (plugin.equals("maven-compiler-plugin")) {
        watchCompiler(mojo, folder);
      } else if (startsTestJvms(mojo)) {
        watchTestJvm(mojo, folder, execution);
      }
      TestJvmRecorder.store(execution, folder.resolve("execution"));
    } catch (IOException | ReflectiveOperationException e) {
      throw new IllegalStateException("polymut cannot record this goal", e);
    }
  }

  @Override
  public void afterMojoExecutionSuccess(MojoExecutionEvent event) {
    if (folders.get() == null) {
      return;
    }
    try {
      Properties project = ProjectRecorder.describe(get(event, "getProject"));
      TestJvmRecorder.store(project, folders.get().resolve("project"));
    } catch (IOException | ReflectiveOperationException e) {
      throw new IllegalStateException("polymut cannot record this module", e);
    }
  }

  @Override
  public void afterExecutionFailure(MojoExecutionEvent event) {}

  /**
   * The plugin works javac's options out from dozens of parameters and keeps them nowhere. So its
   * source of compilers is replaced with one whose compilers record what they are given.
   */
  private static void watchCompiler(Object mojo, Path folder) throws IllegalAccessException {
    for (Field field : fieldsOf(mojo)) {
      if (field.getType().getSimpleName().equals("CompilerManager")) {
        field.setAccessible(true);
        Object manager = field.get(mojo);
        InvocationHandler handler =
            (self, method, arguments) -> {
              Object result = forward(manager, method, arguments);
              boolean isCompiler = method.getName().equals("getCompiler");
              return isCompiler ? recording(method.getReturnType(), result, folder) : result;
            };
        field.set(mojo, proxy(field.getType(), handler));
      }
    }
  }

  /** Returns a compiler that records its command line and its files whenever it compiles. */
  private static Object recording(Class<?> type, Object compiler, Path folder) {
    return proxy(
        type,
        (self, method, arguments) -> {
          if (method.getName().equals("performCompile") || method.getName().equals("compile")) {
            Method commandLine = type.getMethod("createCommandLine", method.getParameterTypes());
            String[] options = (String[]) forward(compiler, commandLine, arguments);
            Properties record = new Properties();
            if (options != null) {
              TestJvmRecorder.putList(record, "option", Arrays.asList(options));
            }
            Path start = Paths.get("").toAbsolutePath();
            ProjectRecorder.putPaths(record, "file", start, get(arguments[0], "getSourceFiles"));
            ProjectRecorder.putPaths(
                record, "root", start, get(arguments[0], "getSourceLocations"));
            String output = (String) get(arguments[0], "getOutputLocation");
            record.put("output", output);
            TestJvmRecorder.putList(record, "earlier", filesIn(Paths.get(output)));
            record.put("encoding", Objects.toString(get(arguments[0], "getSourceEncoding"), ""));
            TestJvmRecorder.store(record, folder.resolve("compiler"));
          }
          return forward(compiler, method, arguments);
        });
  }

  private static List<String> filesIn(Path folder) throws IOException {
    try (Stream<Path> files = Files.isDirectory(folder) ? Files.walk(folder) : Stream.empty()) {
      return files
          .filter(Files::isRegularFile)
          .map(file -> folder.relativize(file).toString())
          .collect(Collectors.toList());
    }
  }

  /** Returns whether a goal is built on Surefire, as Failsafe's is too. */
  static boolean startsTestJvms(Object mojo) {
    for (Class<?> type = mojo.getClass(); type != null; type = type.getSuperclass()) {
      if (type.getSimpleName().equals("AbstractSurefireMojo")) {
        return true;
      }
    }
    return false;
  }

  /** Adds {@link TestJvmRecorder} to the JVMs that Surefire starts, and records their variables. */
  private static void watchTestJvm(Object mojo, Path folder, Properties execution)
      throws IOException, ReflectiveOperationException {
    // This is the only way to add options that leaves the pom's own `argLine` in force.
    Object own = get(mojo, "getDebugForkedProcess");
    String options = "-XX:TieredStopAtLevel=1 \"-javaagent:" + writeAgent(folder) + "\"";
    mojo.getClass()
        .getMethod("setDebugForkedProcess", String.class)
        .invoke(mojo, own == null ? options : own + " " + options);

    Map<Object, Object> variables = new HashMap<>();
    Map<?, ?> configured = (Map<?, ?>) get(mojo, "getEnvironmentVariables");
    if (configured != null) {
      variables.putAll(configured);
    }
    variables.forEach(
        (name, value) -> execution.put("variable." + name, value == null ? "" : value));

    Field excluded = excludedVariables(mojo);
    String[] removed = excluded == null ? null : (String[]) excluded.get(mojo);
    List<String> names = new ArrayList<>(Arrays.asList(removed == null ? new String[0] : removed));
    TestJvmRecorder.putList(execution, "removedVariable", names);

    // The tests get the user's own options, without BuildClassRecorder.
    String inherited = System.getenv("POLYMUT_USER_" + TOOL_OPTIONS);
    if (variables.containsKey(TOOL_OPTIONS)) {
      return;
    }
    // A JVM prints a note if the variable is set, even if empty.
    if (inherited == null && excluded != null) {
      names.add(TOOL_OPTIONS);
      excluded.set(mojo, names.toArray(new String[0]));
    } else {
      variables.put(TOOL_OPTIONS, inherited == null ? "" : inherited);
      mojo.getClass().getMethod("setEnvironmentVariables", Map.class).invoke(mojo, variables);
    }
  }

  /** Returns the field with the variables that tests do not inherit, or null before Surefire 3. */
  private static Field excludedVariables(Object mojo) {
    for (Field field : fieldsOf(mojo)) {
      if (field.getName().equals("excludedEnvironmentVariables")) {
        field.setAccessible(true);
        return field;
      }
    }
    return null;
  }

  /** Packs {@link TestJvmRecorder} into a jar, which an agent must be. */
  private static Path writeAgent(Path folder) throws IOException {
    Manifest manifest = new Manifest();
    Attributes attributes = manifest.getMainAttributes();
    attributes.put(Attributes.Name.MANIFEST_VERSION, "1.0");
    attributes.putValue("Premain-Class", TestJvmRecorder.class.getName());
    Path jar = folder.resolve(TestJvmRecorder.JAR);
    String entry = TestJvmRecorder.class.getName().replace('.', '/') + ".class";
    try (OutputStream file = Files.newOutputStream(jar);
        JarOutputStream out = new JarOutputStream(file, manifest);
        InputStream agent = TestJvmRecorder.class.getResourceAsStream("/" + entry)) {
      out.putNextEntry(new JarEntry(entry));
      for (int next = agent.read(); next >= 0; next = agent.read()) {
        out.write(next);
      }
    }
    return jar;
  }

  private static List<Field> fieldsOf(Object mojo) {
    List<Field> fields = new ArrayList<>();
    for (Class<?> type = mojo.getClass(); type != null; type = type.getSuperclass()) {
      fields.addAll(Arrays.asList(type.getDeclaredFields()));
    }
    return fields;
  }

  private static Object proxy(Class<?> type, InvocationHandler handler) {
    return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler);
  }

  private static Object forward(Object target, Method method, Object[] arguments) throws Throwable {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }
}
