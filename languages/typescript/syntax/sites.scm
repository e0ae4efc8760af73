; The mutation sites that TypeScript and JavaScript share. `review.rs` filters them where a query is not enough.

(binary_expression left: (_) @left operator: _ @op right: (_) @right) @binary
(unary_expression operator: ["!" "-" "~"] argument: (_) @operand) @unary
(augmented_assignment_expression operator: _ @op) @assignment
(update_expression operator: _ @op) @assignment
(_ (optional_chain) @op) @optional

(if_statement condition: (parenthesized_expression (_) @condition))
(ternary_expression condition: (_) @condition)
(while_statement condition: (parenthesized_expression (_) @condition.loop))
(do_statement condition: (parenthesized_expression (_) @condition.loop))
(for_statement condition: (_) @condition.loop)

[(true) (false)] @boolean
(number) @number
[(string) (template_string)] @string
[(array) (object)] @collection

[(expression_statement) (throw_statement)] @statement
[(switch_case) (switch_default)] @arm

(return_statement (_) @returned)
(arrow_function body: (_) @returned)

(call_expression
  function: (member_expression object: (_) @receiver property: (property_identifier) @name)) @call
((call_expression function: (member_expression property: (_) @method) arguments: (arguments . (_) . (_) @dropped .)) @argument
  (#any-of? @method "slice" "substring" "indexOf" "lastIndexOf" "includes" "startsWith" "split" "padStart" "padEnd" "parseInt"))
((call_expression function: (member_expression property: (_) @method) arguments: (arguments . (_) @dropped .)) @argument
  (#any-of? @method "join" "sort" "toSorted" "flat" "toFixed" "toString"))
((call_expression function: (member_expression property: (_) @method) arguments: (arguments . (_) @bound.lower))
  (#any-of? @method "slice" "substring" "subarray"))
((call_expression function: (member_expression property: (_) @method) arguments: (arguments . (_) . (_) @bound.upper .))
  (#any-of? @method "slice" "substring" "subarray"))
[(break_statement) (continue_statement)] @jump
(regex) @regex

(function_declaration name: (_) @name body: (_) @body) @function
(generator_function_declaration name: (_) @name body: (_) @body) @function
(method_definition name: (_) @name body: (_) @body) @function
(function_expression name: (_)? @name body: (_) @body) @function
(generator_function name: (_)? @name body: (_) @body) @function
(arrow_function body: (_) @body) @function
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)] @function)
(pair
  key: (property_identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)] @function)

(comment) @comment

; Imports, and the calls that a bundler reads as syntax.
(import_statement) @exclude
(export_statement source: (_)) @exclude
(export_clause) @exclude
(call_expression function: (import)) @exclude
((call_expression function: [(identifier) (member_expression)] @api) @exclude
  (#match? @api "^(require(\\.resolve)?|import\\.meta\\.[\\w.?]+)$"))
((new_expression constructor: (identifier) @api arguments: (arguments (member_expression) @base)) @exclude
  (#eq? @api "URL")
  (#eq? @base "import.meta.url"))

; In-source tests, and code that only a development server runs.
((if_statement condition: (_) @api) @exclude
  (#match? @api "^\\(\\s*import\\.meta\\.(vitest|hot)\\b"))

((call_expression function: (member_expression) @api) @arid.logging
  (#match? @api "^(console\\??\\.\\w+|process\\.emitWarning)$"))
((call_expression function: (member_expression) @api) @arid.metrics
  (#match? @api "^performance\\.(mark|measure|clearMarks|clearMeasures)$"))
((call_expression function: (member_expression property: (_) @api)) @arid.capacity
  (#eq? @api "setMaxListeners"))
([(await_expression) (new_expression)] @arid.sleep
  (#match? @arid.sleep "^(await\\s+)?new Promise(<\\w+>)?\\(\\s*\\(?\\w+\\)?\\s*=>\\s*\\{?\\s*setTimeout\\(\\w+,[^;{}]*\\);?\\s*\\}?,?\\s*\\)$"))

((if_statement condition: (parenthesized_expression (_) @arid.platform))
  (#match? @arid.platform "^!?(__DEV__|import\\.meta\\.env\\.(DEV|PROD))$"))
((binary_expression left: (member_expression) @api right: (string)) @arid.platform
  (#match? @api "^process\\.(platform|env\\.NODE_ENV)$"))

((call_expression function: (identifier) @api arguments: (arguments (_) @arid.debugging)) (#eq? @api "Symbol"))
((new_expression constructor: (identifier) @api arguments: (arguments . (_) @arid.message))
  (#match? @api "^((Type|Range|Syntax|Reference|Eval|URI)?Error|DOMException)$"))
((call_expression function: (identifier) @api arguments: (arguments . (_) @arid.message))
  (#match? @api "^((Type|Range|Syntax|Reference|Eval|URI)?Error|Symbol)$"))
; In any thrown error, a string of several words is a message rather than an error code.
((throw_statement (new_expression arguments: (arguments [(string) (template_string)] @arid.message)))
  (#match? @arid.message "\\s"))
