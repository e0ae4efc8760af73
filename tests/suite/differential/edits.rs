//! Random edits to a [`Program`], after each of which its tests still pass.

use fastrand::Rng;

use super::program::{self, CELLS, Expression, Function, INPUTS, Program, Statement};

/// Test names have one digit, so that every runner keeps their order.
const MAX_TESTS_IN_FILE: usize = 9;

impl Program {
    /// Makes one edit, and describes it.
    pub fn edit(&mut self, rng: &mut Rng) -> String {
        let (function, file) = (rng.usize(..self.functions.len()), rng.usize(..self.files.len()));
        let description = match rng.u8(..12) {
            0 | 1 => {
                self.functions[function] = program::function(rng, self.is_tidy);
                format!("a new body for step{function}")
            }
            2 | 3 => {
                // Often only a mutant takes this branch.
                let result = if rng.bool() { Expression::Input(rng.usize(..INPUTS)) } else { program::expression(rng) };
                let call = Statement::Return(Expression::Call(self.functions.len()));
                self.functions.push(Function { statements: Vec::new(), result });
                let branch = Statement::IfAbove(Expression::Argument, rng.i64(2..9), call.into());
                self.functions[function].statements.insert(0, branch);
                format!("a new function that step{function} may call")
            }
            4 | 5 => {
                let last = self.functions.len() - 1;
                self.functions[last].result = Expression::Number(rng.i64(0..6));
                format!("a new result for step{last}")
            }
            6 | 7 if self.files[file].len() < MAX_TESTS_IN_FILE => {
                let test = program::test(rng, self, &mut [0; CELLS]);
                self.files[file].push(test);
                format!("a new test in part{file}")
            }
            8 if self.files[file].len() > 1 => {
                let test = rng.usize(..self.files[file].len());
                self.files[file].remove(test);
                format!("no test {test} in part{file}")
            }
            9 | 10 => {
                let input = rng.usize(..INPUTS);
                self.inputs[input] = (self.inputs[input] + rng.i64(1..6)) % 6;
                format!("a new value for {}", ["the constant", "the data file", "the variable"][input])
            }
            _ => {
                self.comments += 1;
                "a new comment, and a longer README".to_owned()
            }
        };
        self.correct_expectations();
        description
    }
}
