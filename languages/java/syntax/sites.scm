; The places where Java's mutants can be made. src/mutate defines the capture names.

(binary_expression left: (_) @left operator: _ @op right: (_) @right) @binary
(unary_expression operator: ["!" "-" "~"] operand: (_) @operand) @unary
(assignment_expression operator: _ @op) @assignment
(update_expression ["++" "--"] @op) @assignment

(if_statement condition: (parenthesized_expression (expression) @condition))
(ternary_expression condition: (_) @condition)
(guard (_) @condition .)
(while_statement condition: (parenthesized_expression (expression) @condition.loop))
(do_statement condition: (parenthesized_expression (expression) @condition.loop))
(for_statement condition: (_) @condition.loop)

[(true) (false)] @boolean
[(decimal_integer_literal) (hex_integer_literal) (binary_integer_literal) (decimal_floating_point_literal)] @number
(string_literal) @string
(variable_declarator value: (array_initializer) @collection)
(array_creation_expression value: (_)) @collection
((method_invocation object: (identifier) @owner name: (identifier) @factory) @collection
  (#any-of? @owner "List" "Set" "Map" "Stream" "Arrays")
  (#any-of? @factory "of" "asList"))

(expression_statement [(method_invocation) (assignment_expression)]) @statement
(throw_statement) @statement
[(switch_block_statement_group) (switch_rule)] @arm
(return_statement (expression) @returned)

(method_declaration name: (_) @name body: (_) @body) @function
(constructor_declaration name: (_) @name body: (_) @body) @function
(compact_constructor_declaration name: (_) @name body: (_) @body) @function
(lambda_expression body: (_) @body) @function

(method_invocation object: (_) @receiver name: (_) @name) @call
((method_invocation name: (_) @method arguments: (argument_list . (_) . (_) @dropped .)) @argument
  (#any-of? @method "substring" "indexOf" "lastIndexOf" "split" "startsWith" "parseInt" "parseLong"))
((method_invocation name: (_) @method arguments: (argument_list . (_) @bound.lower))
  (#any-of? @method "substring" "subSequence" "subList" "range" "rangeClosed"))
((method_invocation name: (_) @method arguments: (argument_list . (_) . (_) @bound.upper .))
  (#any-of? @method "substring" "subSequence" "subList" "range" "rangeClosed"))
[(break_statement) (continue_statement)] @jump
((method_invocation name: (_) @method arguments: (argument_list . (string_literal) @regex))
  (#any-of? @method "compile" "matches" "replaceAll" "replaceFirst" "split"))

[(annotation) (annotation_type_declaration) (module_declaration)] @exclude
; A test of a class's serialVersionUID could only repeat the number.
((variable_declarator name: (identifier) @field) @exclude (#eq? @field "serialVersionUID"))

(assert_statement) @arid.assertion
((expression_statement (method_invocation)) @arid.assertion
  (#match? @arid.assertion "^((Objects\\.)?requireNonNull|(Preconditions\\.)?checkNotNull)\\([\\w.]+(,\\s*\"[^\"]*\")?\\);$"))

[(line_comment) (block_comment)] @comment
