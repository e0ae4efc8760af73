; The sites of Python. Regions that depend on what a name was imported as are found in arid.rs.

(comment) @comment

; Operators. A chain of comparisons has one site for each link.

(binary_operator left: (_) @left operator: _ @op right: (_) @right) @binary
(boolean_operator left: (_) @left operator: _ @op right: (_) @right) @binary
(comparison_operator (_) @left . operators: _ @op . (_) @right) @binary
(not_operator argument: (_) @operand) @unary
(unary_operator operator: ["-" "~"] argument: (_) @operand) @unary
(augmented_assignment operator: _ @op) @assignment @statement

; Conditions. An `if_clause` is a comprehension's filter or a case's guard.

(if_statement condition: (_) @condition)
(elif_clause condition: (_) @condition)
(if_clause (expression) @condition)
(conditional_expression "if" (expression) @condition "else")
(while_statement condition: (_) @condition.loop)

; Literals.

[(true) (false)] @boolean
[(integer) (float)] @number
[(string) (concatenated_string)] @string
[(list) (tuple) (set) (dictionary)] @collection

; Statements. review.rs keeps an assignment only if it declares nothing.

(expression_statement [(call) (await) (assignment left: (_) @target right: (_))]) @statement
[(raise_statement) (delete_statement)] @statement
(case_clause) @arm

; Functions and calls. The first argument of a built-in function stands in for a receiver.

(function_definition name: (_) @name body: (_) @body) @function
(lambda body: (_) @body @returned) @function
(return_statement [(expression) (expression_list)] @returned)

(call function: (attribute object: (_) @receiver attribute: (_) @name)) @call
(call function: (identifier) @name) @call
((call function: (identifier) @name arguments: (argument_list . (expression) @receiver)) @call
  (#any-of? @name "sorted" "reversed" "abs"))
((call function: (identifier) @name arguments: (argument_list (expression) (expression) @receiver)) @call
  (#eq? @name "filter"))
(call arguments: (argument_list (keyword_argument) @dropped)) @argument

; Ranges, jumps and regular expressions.

(slice (_) @bound)
((call function: (identifier) @callee arguments: (argument_list . (_) @bound.lower . (_) @bound.upper .))
  (#eq? @callee "range"))
((call function: (identifier) @callee arguments: (argument_list . (_) @bound.upper .))
  (#eq? @callee "range"))
[(break_statement) (continue_statement)] @jump
((call function: (attribute) @callee arguments: (argument_list . (string) @regex))
  (#match? @callee "^re\\.(compile|search|match|fullmatch|findall|finditer|split|subn?)$"))

; What is never mutated: types, docstrings, targets, the list of exports, and keys that must differ.

[(type) (as_pattern_target)] @exclude
(expression_statement . [(string) (concatenated_string)] .) @exclude
(dict_pattern key: _ @exclude)
; Type checkers go by this name, so a module may define it and save the import.
((expression_statement (assignment left: (identifier) @target)) @exclude (#eq? @target "TYPE_CHECKING"))
((if_statement condition: (identifier) @target @exclude consequence: (_) @exclude) (#eq? @target "TYPE_CHECKING"))
((expression_statement [(assignment left: (_) @target) (augmented_assignment left: (_) @target)]) @exclude
  (#eq? @target "__all__"))

; Arid code that is known by its name.
((function_definition name: (_) @api) @arid.debugging (#any-of? @api "__repr__" "__rich_repr__"))
((function_definition name: (_) @api) @arid.hash (#eq? @api "__hash__"))
((keyword_argument name: (_) @api value: (_) @arid.message) (#any-of? @api "help" "metavar" "epilog" "stacklevel"))
((call function: (_) @api arguments: (argument_list . (string) @arid.debugging)) (#match? @api "(^|\\.)ContextVar$"))
((if_statement condition: (_) @arid.platform)
  (#match? @arid.platform "^(not )?(sys\\.(version_info|platform)|os\\.name|platform\\.system\\(\\))[^\\n]*$")
  (#not-match? @arid.platform " (and|or) "))
((comparison_operator . (attribute) @api) @arid.platform (#any-of? @api "sys.version_info" "sys.platform" "os.name"))
((if_statement condition: (_) @api) @arid.launcher (#match? @api "^__name__ == .__main__.$"))
(assert_statement) @arid.assertion
((assignment left: (_) @api right: (_) @arid.metadata)
  (#match? @api "^__(version|version_info|author|email|license|copyright|credits|maintainer|title|summary|description|documentation|homepage|contact|ur[il])__(, __(email|version_info)__)?$"))
((function_definition body: [
  (block . (raise_statement) @arid.placeholder .)
  (block . (expression_statement (string)) . (raise_statement) @arid.placeholder .)])
  (#match? @arid.placeholder "^raise NotImplementedError($|[( ])"))
