// Keeps javac warm, and compiles on request.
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
 * Takes {@code options ENCODING OPTION...}, and then any number of {@code compile FILE...}. Answers
 * with {@code error FILE BYTE MESSAGE} and {@code mistyped PROBE}, and writes classes only if there
 * is neither.
 */
final class CompilerHost {
  private final JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
  private final Wire wire;
  private Charset encoding;
  private List<String> options;
  private StandardJavaFileManager files;
  private boolean refused;

  private CompilerHost(Wire wire) {
    this.wire = wire;
  }

  public static void main(String[] arguments) throws IOException {
    CompilerHost host = new CompilerHost(new Wire());
    while (true) {
      List<String> request = host.wire.receive();
      try {
        host.serve(request.get(0), request.subList(1, request.size()));
      } catch (RuntimeException | StackOverflowError e) {
        host.wire.send("crash", e);
      }
      host.wire.send("done");
    }
  }

  private void serve(String word, List<String> fields) throws IOException {
    if (word.equals("compile")) {
      compile(fields);
      return;
    }
    if (files != null) {
      files.close();
    }
    encoding = fields.get(0).isEmpty() ? Charset.defaultCharset() : Charset.forName(fields.get(0));
    options = fields.subList(1, fields.size());
    files = javac.getStandardFileManager(null, Locale.ROOT, encoding);
  }

  private void compile(List<String> paths) throws IOException {
    refused = false;
    Iterable<? extends JavaFileObject> sources = files.getJavaFileObjectsFromStrings(paths);
    JavacTask task = (JavacTask) javac.getTask(null, files, this::report, options, null, sources);
    Iterable<? extends CompilationUnitTree> units = task.parse();
    if (refused) {
      return;
    }
    task.analyze();
    for (int probe : ArmTypes.mistyped(task, units)) {
      wire.send("mistyped", probe);
      refused = true;
    }
    if (!refused) {
      task.generate();
    }
  }

  private void report(Diagnostic<? extends JavaFileObject> diagnostic) {
    // It stops no build.
    boolean isUnmappable = "compiler.err.unmappable.char".equals(diagnostic.getCode());
    if (diagnostic.getKind() != Diagnostic.Kind.ERROR || isUnmappable) {
      return;
    }
    refused = true;
    JavaFileObject source = diagnostic.getSource();
    String message = diagnostic.getMessage(Locale.ROOT);
    if (source == null) {
      wire.send("error", "", 0, message);
      return;
    }
    try {
      int position = (int) Math.max(0, diagnostic.getPosition());
      String before = source.getCharContent(true).subSequence(0, position).toString();
      wire.send("error", new File(source.toUri()), before.getBytes(encoding).length, message);
    } catch (IOException e) {
      wire.send("crash", e);
    }
  }
}
