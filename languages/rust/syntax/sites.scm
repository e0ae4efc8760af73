; The places where Rust code can be mutated. `rules.rs` reviews each proposed edit.

(binary_expression left: (_) @left operator: _ @op right: (_) @right) @binary
(unary_expression ["!" "-"] (_) @operand .) @unary
(compound_assignment_expr operator: _ @op) @assignment

(if_expression condition: (_) @condition)
(if_expression condition: (let_chain (_) @condition))
(match_pattern condition: (_) @condition)
(while_expression condition: (_) @condition.loop)
(while_expression condition: (let_chain (_) @condition.loop))

; Matching `_literal` leaves out literals in patterns, and tuple indexes.
(_literal/boolean_literal) @boolean
(_literal/integer_literal) @number
(_literal/float_literal) @number
(_literal/string_literal) @string
(_literal/raw_string_literal) @string
(reference_expression value: (array_expression) @collection)
((macro_invocation macro: (identifier) @macro) @collection (#eq? @macro "vec"))

(expression_statement
  [(call_expression) (try_expression) (await_expression) (assignment_expression) (macro_invocation)]) @statement
(match_arm) @arm

(return_expression (_) @returned .)
(function_item name: (_) @name body: (block) @body) @function
(function_item body: (block (_) @returned .))

(call_expression function: (field_expression value: (_) @receiver field: (field_identifier) @name)) @call
(call_expression function: [(identifier) @name (scoped_identifier name: (identifier) @name)]
  (#any-of? @name "min" "max")) @call

(range_expression (_) @bound)
[(break_expression) (continue_expression)] @jump
((call_expression function: (scoped_identifier) @api arguments: (arguments . [(string_literal) (raw_string_literal)] @regex))
  (#match? @api "(^|::)Regex(Builder)?::new$"))

[(attribute_item) (inner_attribute_item) (macro_definition) (token_tree)] @exclude
[(array_type) (type_arguments) (type_parameters)] @exclude
[(line_comment) (block_comment)] @comment

; Arid code. A macro that is called by its bare name may be the user's own, so `arid.rs` checks those.
((macro_invocation macro: (scoped_identifier path: (identifier) @api)) @arid.logging
  (#any-of? @api "log" "tracing" "slog" "defmt"))
((macro_invocation macro: (scoped_identifier path: (identifier) @api)) @arid.metrics (#eq? @api "metrics"))
((call_expression function: (field_expression value: (macro_invocation macro: (_) @api))) @arid.metrics
  (#match? @api "^(metrics::)?(counter|gauge|histogram)$"))

((call_expression function: (scoped_identifier) @api) @arid.sleep (#match? @api "(^|::)(thread|time|task)::sleep$"))
((await_expression (call_expression function: (scoped_identifier) @api)) @arid.sleep
  (#match? @api "(^|::)(time|task)::sleep$"))

((call_expression function: (scoped_identifier) @api arguments: (_) @arid.capacity)
  (#match? @api "(^|::)(Vec|VecDeque|String|OsString|PathBuf|HashMap|HashSet|BinaryHeap)(::<.*>)?::with_capacity$"))
((call_expression function: (field_expression field: (_) @api)) @arid.capacity
  (#any-of? @api "reserve_exact" "shrink_to_fit"))
; A scratch buffer is written before it is read, and only needs to be large enough.
((call_expression
  function: (field_expression field: (_) @api)
  arguments: (arguments (reference_expression value: (array_expression) @arid.capacity)))
  (#any-of? @api "encode_utf8" "encode_utf16"))
((let_declaration pattern: (_) @name value: (array_expression length: (_) @amount) @arid.capacity)
  (#match? @name "(^|_)buf(fer)?$") (#match? @amount "^[0-9_]{4,}$"))
; `reserve` is also a common name for the user's own methods, but those seldom take a length.
((call_expression function: (field_expression field: (_) @api) arguments: (_) @amount) @arid.capacity
  (#eq? @api "reserve") (#match? @amount "\\.(len|size_hint|capacity)\\(\\)"))

((call_expression
  function: (field_expression field: (_) @api)
  arguments: (arguments [(string_literal) (raw_string_literal)] @arid.message))
  (#any-of? @api "expect" "expect_err" "context" "wrap_err" "ok_or"))
((call_expression function: (_) @api arguments: (arguments [
    (string_literal) @arid.message
    (call_expression function: (field_expression value: (string_literal) @arid.message))
    (call_expression arguments: (arguments . (string_literal) @arid.message .))
  ]))
  (#match? @api "^Err$|(^|::)Error::(new|other|msg|custom)$"))
((call_expression function: (field_expression field: (_) @api) arguments: (arguments . [(string_literal) (raw_string_literal)] @arid.message .))
 (#any-of? @api "help" "long_help" "about" "long_about" "after_help" "before_help" "value_name"))
((call_expression function: (field_expression field: (_) @api) arguments: (_) @arid.message)
  (#any-of? @api "next_line_help" "hide_possible_values" "hide_default_value" "max_term_width" "help_heading" "display_order"
    "help_expected" "hide_short_help" "hide_long_help" "hide_env_values"))

; No test can make a word-sized counter overflow.
((if_expression condition: (_) @limit consequence: (_) @end !alternative) @arid.exhaustion
  (#match? @limit "[ui]size::MAX") (#match? @end "^\\{(\\s|//.*)*(\\w+::)*abort\\(\\);?\\s*\\}$"))
((match_arm pattern: (match_pattern condition: (_) @limit) value: (_) @end) @arid.exhaustion
  (#match? @limit "[ui]size::MAX") (#match? @end "^(\\{(\\s|//.*)*)?(\\w+::)*abort\\(\\);?\\s*\\}?$"))

((if_expression consequence: (_) @end !alternative) @arid.exhaustion
  (#match? @end "^\\{(\\s|//.*)*(\\w+::)*handle_alloc_error\\([^;]*\\);?\\s*\\}$"))

; The tests run on one platform, where such a condition has one value.
((if_expression condition: (_) @arid.platform)
  (#match? @arid.platform "^(!?cfg!\\([^;]*\\)|(\\w+::)*size_of::<[ui]size>\\(\\) [<>=!]+ \\d+)$"))

((function_item body: (_) @end) @arid.placeholder (#match? @end "^\\{\\s*(todo|unimplemented)!\\([^;]*\\);?\\s*\\}$"))

((impl_item trait: (_) @api) @arid.debugging (#match? @api "^((std|core)::)?(fmt::)?Debug$"))
((impl_item trait: (_) @api type: (_) @name) @arid.message
  (#match? @api "^((std|core)::)?(fmt::)?Display$") (#match? @name "Error(<.*>)?$"))
((impl_item trait: (_) @api) @arid.hash (#match? @api "^((std|core)::)?(hash::)?Hash$"))
