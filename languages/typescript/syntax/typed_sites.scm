; The sites and exclusions that the TypeScript grammars add to `sites.scm`.

(call_expression "?." @op) @optional

(public_field_definition name: (_) @name value: (arrow_function body: (_) @body) @function)

[
  (abstract_method_signature)
  (ambient_declaration)
  (function_signature)
  (interface_declaration)
  (literal_type)
  (method_signature)
  (object_type)
  (type_alias_declaration)
  (type_annotation)
  (type_arguments)
] @exclude
