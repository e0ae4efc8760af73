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
 * PROBE}, and writes classes only if there is neither.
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
    CompilerHost host = new CompilerHost(new Channel());
    while (true) {
      List<String> request = host.channel.receive();
      try {
        host.serve(request.get(0), request.subList(1, request.size()));
      } catch (RuntimeException | StackOverflowError e) {
        host.channel.send("crash", e);
      }
      host.channel.send("done");
    }
  }

  private void serve(String kind, List<String> fields) throws IOException {
    if (kind.equals("compile")) {
      compile(fields);
      return;
    }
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

  private void report(Diagnostic<? extends JavaFileObject> diagnostic) {
    // javac reports this as an error, but compiles the file all the same.
    boolean isUnmappable = "compiler.err.unmappable.char".equals(diagnostic.getCode());
    if (diagnostic.getKind() != Diagnostic.Kind.ERROR || isUnmappable) {
      return;
    }
    hasFailed = true;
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
