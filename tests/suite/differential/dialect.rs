//! Writes a [`Program`] as a project in one language.

use super::program::{Expression, Function, Program, Statement, TestStep};
use crate::support::Repo;

/// One language's templates. A word in capitals between two `@` is a placeholder.
pub struct Dialect {
    /// The files that are the same for every program.
    pub fixed: &'static [(&'static str, &'static str)],
    /// The file that keeps the cells, with `@BODY@`. It is not mutated.
    pub store: (&'static str, &'static str),
    /// The ways to keep a cell. Each defines `get@N@` and `put@N@`.
    pub cells: &'static [&'static str],
    /// The mutated file, with `@BODY@`.
    pub source: (&'static str, &'static str),
    /// The path and the text of a test file, with `@N@` and `@BODY@`.
    pub test_file: (&'static str, &'static str),
    /// What stands before the name of a function of the store, and of the source.
    pub prefixes: (&'static str, &'static str),
    pub function: &'static str,
    pub condition: &'static str,
    pub test: &'static str,
    pub assertion: &'static str,
    pub statement_end: &'static str,
}

impl Dialect {
    pub fn write(&self, program: &Program) -> Repo {
        let repo = Repo::with_files(self.fixed);
        let cell = |(number, kind): (usize, &usize)| fill(self.cells[kind % self.cells.len()], number, "");
        repo.write(
            self.store.0,
            fill(self.store.1, 0, &String::from_iter(program.storage.iter().enumerate().map(cell))),
        );
        let functions = program.functions.iter().enumerate().map(|(number, it)| self.function(number, it));
        repo.write(self.source.0, fill(self.source.1, 0, &String::from_iter(functions)));
        for (file, tests) in program.files.iter().enumerate() {
            let test = |(number, steps): (usize, &Vec<TestStep>)| {
                fill(self.test, number, &indented(steps.iter().map(|step| self.step(step))))
            };
            let tests = String::from_iter(tests.iter().enumerate().map(test));
            repo.write(&fill(self.test_file.0, file, ""), fill(self.test_file.1, file, &tests));
        }
        repo
    }

    fn function(&self, number: usize, function: &Function) -> String {
        let result = format!("return {}{}", self.expression(&function.result), self.statement_end);
        fill(self.function, number, &indented(function.statements.iter().map(|it| self.statement(it)).chain([result])))
    }

    fn statement(&self, statement: &Statement) -> String {
        match statement {
            Statement::Put(cell, value) => {
                format!("{}put{cell}({}){}", self.prefixes.0, self.expression(value), self.statement_end)
            }
            Statement::IfAbove(value, limit, then) => fill(self.condition, 0, &indented([self.statement(then)]))
                .replace("@CONDITION@", &format!("{} > {limit}", self.expression(value))),
        }
    }

    fn expression(&self, expression: &Expression) -> String {
        match expression {
            Expression::Number(number) => number.to_string(),
            Expression::Argument => "x".to_owned(),
            Expression::Get(cell) => format!("{}get{cell}()", self.prefixes.0),
            Expression::Sum(left, right) => format!("{} + {}", self.expression(left), self.expression(right)),
        }
    }

    fn step(&self, step: &TestStep) -> String {
        let (actual, expected) = match *step {
            TestStep::Call { function, argument, expected } => {
                (format!("{}step{function}({argument})", self.prefixes.1), expected)
            }
            TestStep::Check { cell, expected } => (self.expression(&Expression::Get(cell)), Some(expected)),
            TestStep::Put { cell, value } => return self.statement(&Statement::Put(cell, Expression::Number(value))),
        };
        let checked = |expected: i64| self.assertion.replace("@ACTUAL@", &actual).replace("@N@", &expected.to_string());
        expected.map_or_else(|| actual.clone(), checked) + self.statement_end
    }
}

fn fill(template: &str, number: usize, body: &str) -> String {
    template.replace("@N@", &number.to_string()).replace("@BODY@", body)
}

fn indented(statements: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(statements).join("\n").lines().map(|line| format!("    {line}\n")).collect()
}
