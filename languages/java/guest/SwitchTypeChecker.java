// Finds the switches that compile but change a type, and so the meaning of the code around them.
package polymut.guest;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ConditionalExpressionTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.ParenthesizedTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.util.Set;
import java.util.TreeSet;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.Types;

/**
 * Compares the types of the two arms of each switch. The scanner's argument says whether the code
 * must stay a constant, because the type of a ternary around it depends on that.
 */
final class SwitchTypeChecker extends TreePathScanner<Void, Boolean> {
  private static final String NARROW_TYPES = "char|byte|short|java\\.lang\\.(Character|Byte|Short)";

  private final Trees trees;
  private final Types types;
  private final Set<Integer> mistyped = new TreeSet<>();

  private SwitchTypeChecker(JavacTask task) {
    trees = Trees.instance(task);
    types = task.getTypes();
  }

  /** Returns the probes of the switches that change a type. */
  static Set<Integer> mistyped(JavacTask task, Iterable<? extends CompilationUnitTree> units) {
    SwitchTypeChecker scanner = new SwitchTypeChecker(task);
    units.forEach(unit -> scanner.scan(unit, false));
    return scanner.mistyped;
  }

  @Override
  public Void visitConditionalExpression(
      ConditionalExpressionTree ternary, Boolean mustBeConstant) {
    Integer probe = probeOf(ternary);
    String first = typeOf(ternary.getTrueExpression());
    String second = typeOf(ternary.getFalseExpression());
    if (probe != null
        && (mustBeConstant || first != null && second != null && !first.equals(second))) {
      mistyped.add(probe);
    }
    // `c ? letter : 0` is a char only while the 0 is a constant.
    scan(ternary.getCondition(), mustBeConstant);
    scan(ternary.getTrueExpression(), mustBeConstant || probe == null && narrows(second, first));
    return scan(
        ternary.getFalseExpression(), mustBeConstant || probe == null && narrows(first, second));
  }

  private static boolean narrows(String narrow, String wide) {
    return narrow != null && narrow.matches(NARROW_TYPES) && "int".equals(wide);
  }

  /** Returns the erased type of the original code in an arm, or null if javac found none. */
  private String typeOf(ExpressionTree arm) {
    if (arm instanceof ParenthesizedTree) {
      return typeOf(((ParenthesizedTree) arm).getExpression());
    }
    if (arm instanceof ConditionalExpressionTree
        && probeOf((ConditionalExpressionTree) arm) != null) {
      return typeOf(((ConditionalExpressionTree) arm).getFalseExpression());
    }
    TypeMirror type = trees.getTypeMirror(new TreePath(getCurrentPath(), arm));
    if (type == null || type.getKind() == TypeKind.ERROR || type.getKind() == TypeKind.OTHER) {
      return null;
    }
    return (type.getKind().isPrimitive()
            ? types.getPrimitiveType(type.getKind())
            : types.erasure(type))
        .toString();
  }

  /** Returns the probe of a switch, or null for a ternary of the project's own. */
  private static Integer probeOf(ConditionalExpressionTree ternary) {
    if (ternary.getCondition().getKind() != Tree.Kind.METHOD_INVOCATION) {
      return null;
    }
    MethodInvocationTree call = (MethodInvocationTree) ternary.getCondition();
    boolean isSwitch = call.getMethodSelect().toString().equals("polymut.guest.Probe.on");
    return isSwitch ? (Integer) ((LiteralTree) call.getArguments().get(0)).getValue() : null;
  }
}
