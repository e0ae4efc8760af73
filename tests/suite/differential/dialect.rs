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
    /// The part of the store that defines `input0`, `input1` and `input2`. The first is the constant `@N@`.
    pub inputs: &'static str,
    /// The mutated file, with `@BODY@`. It defines `OFFSET` as `1 + 2`.
    pub source: (&'static str, &'static str),
    /// The path and the text of a test file, with `@N@` and `@BODY@`.
    pub test_file: (&'static str, &'static str),
    /// What stands before the name of a function of the store, of the source in a test, and of the source in itself.
    pub prefixes: (&'static str, &'static str, &'static str),
    pub comment: &'static str,
    pub function: &'static str,
    /// What follows `if` or `while`.
    pub condition: &'static str,
    pub test: &'static str,
    pub assertion: &'static str,
    pub statement_end: &'static str,
    /// Whether each test file starts with new cells.
    pub isolates_files: bool,
}

impl Dialect {
    pub fn write(&self, program: &Program) -> Repo {
        let repo = Repo::with_files(self.fixed);
        self.rewrite(program, &repo);
        repo
    }

    pub fn rewrite(&self, program: &Program, repo: &Repo) {
        let [constant, datum, variable] = program.inputs;
        repo.write("datum.txt", datum.to_string());
        repo.write("polymut.toml", format!("[[project]]\npath = '.'\nenv = {{ INPUT = '{variable}' }}\n"));
        repo.write("README.md", "A line.\n".repeat(program.comments));
        let cell = |(number, kind): (usize, &usize)| fill(self.cells[kind % self.cells.len()], number, "");
        let store = program.storage.iter().enumerate().map(cell).chain([fill(self.inputs, constant as usize, "")]);
        repo.write(self.store.0, fill(self.store.1, 0, &String::from_iter(store)));
        let functions = program.functions.iter().enumerate().map(|(number, it)| self.function(number, it));
        let comments = self.comment.repeat(program.comments);
        repo.write(self.source.0, comments + &fill(self.source.1, 0, &String::from_iter(functions)));
        for (file, tests) in program.files.iter().enumerate() {
            let test = |(number, steps): (usize, &Vec<TestStep>)| {
                fill(self.test, number, &indented(steps.iter().map(|step| self.step(step))))
            };
            let tests = String::from_iter(tests.iter().enumerate().map(test));
            repo.write(&fill(self.test_file.0, file, ""), fill(self.test_file.1, file, &tests));
        }
    }

    fn function(&self, number: usize, function: &Function) -> String {
        let result = self.returning(&function.result);
        fill(self.function, number, &indented(function.statements.iter().map(|it| self.statement(it)).chain([result])))
    }

    fn returning(&self, value: &Expression) -> String {
        format!("return {}{}", self.expression(value), self.statement_end)
    }

    fn statement(&self, statement: &Statement) -> String {
        match statement {
            Statement::Put(cell, value) => {
                format!("{}put{cell}({}){}", self.prefixes.0, self.expression(value), self.statement_end)
            }
            Statement::Return(value) => self.returning(value),
            &Statement::Lower(cell, limit) => {
                let put = Statement::Put(cell, Expression::Number(limit));
                self.block("while", &Expression::Get(cell), limit, &put)
            }
            Statement::IfAbove(value, limit, then) => self.block("if", value, *limit, then),
        }
    }

    fn block(&self, keyword: &str, value: &Expression, limit: i64, body: &Statement) -> String {
        let block = fill(self.condition, 0, &indented([self.statement(body)]));
        format!("{keyword} {}", block.replace("@CONDITION@", &format!("{} > {limit}", self.expression(value))))
    }

    fn expression(&self, expression: &Expression) -> String {
        match expression {
            Expression::Number(number) => number.to_string(),
            Expression::Argument => "x".to_owned(),
            Expression::Offset => "OFFSET".to_owned(),
            Expression::Get(cell) => format!("{}get{cell}()", self.prefixes.0),
            Expression::Input(input) => format!("{}input{input}()", self.prefixes.0),
            Expression::Call(function) => format!("{}step{function}(x)", self.prefixes.2),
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
