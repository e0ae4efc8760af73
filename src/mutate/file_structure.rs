//! Measures what reports say about a file apart from its mutants: each function's complexity, and the error paths.

use std::sync::Arc;

use super::generate::FileMutants;
use super::syntax::Syntax;
use super::tree::{descendants, span_of};
use crate::model::{FileResult, Function, FunctionResult, Source};

impl FileMutants {
    /// Returns the file's named functions with their complexity, and its error paths. Inline tests are left out.
    pub fn file_result(&self, syntax: &dyn Syntax, source: &Arc<Source>) -> FileResult {
        let tests = syntax.tests(&self.tree, source);
        let is_listed =
            |function: &&Arc<Function>| !function.name.is_empty() && !tests.iter().any(|it| it.contains(function.span));
        let function_result = |function: &Arc<Function>| FunctionResult {
            name: function.name.clone(),
            span: function.span,
            body: function.body,
            complexity: 1,
        };
        let functions = self.functions.iter().filter(is_listed).map(function_result).collect();
        let mut file = FileResult { functions, ..FileResult::from_source(source) };
        for node in descendants(self.tree.root_node()) {
            if syntax.is_branch_point(node, source)
                && let Some(function) = file.function_at(span_of(node))
            {
                file.functions[function].complexity += 1;
            }
            let is_new = |path: &_| file.error_paths.last().is_none_or(|outer| !outer.contains(*path));
            file.error_paths.extend(syntax.error_path(node, source).filter(is_new));
        }
        file
    }
}
