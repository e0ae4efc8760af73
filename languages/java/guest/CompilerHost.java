// The main class of the JVM that keeps javac warm.
package polymut.guest;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.util.JavacTask;
import java.io.File;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Locale;
import javax.tools.Diagnostic;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * Compiles on request. It takes {@code options ENCODING OPTION...}, and then any number of {@code
 * compile FILE...}. It answers with {@code error FILE ASCII_BEFORE MESSAGE} and {@code mistyped
 * PROBE}, and writes classes only if there is neither. {@code processor-failure MESSAGE} says that
 * an annotation processor has reported an error, or may have thrown.
 *
 * <p>{@code build FILE...} is for uninstrumented files, and reports what an annotation processor
 * throws as {@code thrown EXCEPTION}. Between {@code trace MUTANTS PROBES} and {@code probes} it
 * also sends the processors' {@code hits}. {@code patch} is served by {@link ArchivePatcher}.
 */
final class CompilerHost {
  private final JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
  private final Channel channel;
  private List<String> options;
  private StandardJavaFileManager files;
  private boolean hasFailed;

  private CompilerHost(Channel channel) {
    this.channel = channel;
  }

  public static void main(String[] arguments) throws IOException {
    ProbeState.tracing = false;
    CompilerHost host = new CompilerHost(new Channel());
    while (true) {
      List<String> request = host.channel.receive();
      try {
        host.serve(request.get(0), request.subList(1, request.size()));
      } catch (IOException | RuntimeException | StackOverflowError e) {
        host.channel.send("crash", e);
      }
      host.channel.send("done");
    }
  }

  private void serve(String kind, List<String> fields) throws IOException {
    switch (kind) {
      case "options":
        configure(fields);
        break;
      case "compile":
        try {
          compile(fields);
        } catch (RuntimeException e) {
          channel.send("processor-failure", e);
        }
        break;
      case "build":
        build(fields);
        break;
      case "trace":
        ProbeState.trace =
            new TraceData(Integer.parseInt(fields.get(0)), Integer.parseInt(fields.get(1)));
        ProbeState.tracing = true;
        break;
      case "probes":
        ProbeState.tracing = false;
        ProbeState.trace.sendProbes(channel);
        break;
      case "patch":
        ArchivePatcher.patch(fields);
        break;
      default:
        throw new IllegalArgumentException(kind);
    }
  }

  private void configure(List<String> fields) throws IOException {
    if (files != null) {
      files.close();
    }
    Charset encoding =
        fields.get(0).isEmpty() ? Charset.defaultCharset() : Charset.forName(fields.get(0));
    options = fields.subList(1, fields.size());
    files = javac.getStandardFileManager(null, Locale.ROOT, encoding);
  }

  private void compile(List<String> paths) throws IOException {
    hasFailed = false;
    Iterable<? extends JavaFileObject> sources = files.getJavaFileObjectsFromStrings(paths);
    JavacTask task = (JavacTask) javac.getTask(null, files, this::report, options, null, sources);
    Iterable<? extends CompilationUnitTree> units = task.parse();
    if (hasFailed) {
      return;
    }
    task.analyze();
    for (int probe : SwitchTypeChecker.mistyped(task, units)) {
      channel.send("mistyped", probe);
      hasFailed = true;
    }
    if (!hasFailed) {
      task.generate();
    }
  }

  private void build(List<String> paths) {
    hasFailed = false;
    Iterable<? extends JavaFileObject> sources = files.getJavaFileObjectsFromStrings(paths);
    try {
      if (!javac.getTask(null, files, this::report, options, null, sources).call() && !hasFailed) {
        channel.send("error", "", 0, "javac has failed");
      }
    } catch (RuntimeException e) {
      // The build tool's own JVM may have more memory.
      boolean isUnsure = e.getCause() == null || e.getCause() instanceof OutOfMemoryError;
      if (isUnsure) {
        throw e;
      }
      channel.send("thrown", e.getCause());
    }
    if (ProbeState.tracing) {
      channel.sendAll("hits", ProbeState.trace.takeHits());
    }
  }

  private void report(Diagnostic<? extends JavaFileObject> diagnostic) {
    // javac reports this as an error, but compiles the file all the same.
    boolean isUnmappable = "compiler.err.unmappable.char".equals(diagnostic.getCode());
    if (diagnostic.getKind() != Diagnostic.Kind.ERROR || isUnmappable) {
      return;
    }
    hasFailed = true;
    if (String.valueOf(diagnostic.getCode()).startsWith("compiler.err.proc.")) {
      channel.send("processor-failure", diagnostic.getMessage(Locale.ROOT));
    }
    JavaFileObject source = diagnostic.getSource();
    String message = diagnostic.getMessage(Locale.ROOT);
    if (source == null) {
      channel.send("error", "", 0, message);
      return;
    }
    try {
      int position = (int) Math.max(0, diagnostic.getPosition());
      long ascii = source.getCharContent(true).chars().limit(position).filter(c -> c < 128).count();
      channel.send("error", new File(source.toUri()), ascii, message);
    } catch (IOException e) {
      channel.send("crash", e);
    }
  }
}
