//! A random program over a few cells of shared state, with tests that pass in their own order.

use fastrand::Rng;

pub const CELLS: usize = 3;
/// A constant, a data file and a variable that `polymut.toml` sets.
pub const INPUTS: usize = 3;
/// The value of the constant that each dialect's source computes when it is loaded.
const OFFSET: i64 = 3;
const FUNCTIONS: usize = 3;
const TESTS: usize = 7;

/// An integer expression. `Argument` is the function's one parameter.
pub enum Expression {
    Number(i64),
    Argument,
    /// The constant of the mutated file.
    Offset,
    Get(usize),
    Input(usize),
    /// The result of a later function for the same argument.
    Call(usize),
    Sum(Box<Expression>, Box<Expression>),
}

pub enum Statement {
    Put(usize, Expression),
    Return(Expression),
    /// Runs the statement if the expression is greater than the number.
    IfAbove(Expression, i64, Box<Statement>),
    /// Lowers a cell to the number, in a loop that several mutants make endless.
    Lower(usize, i64),
}

pub struct Function {
    pub statements: Vec<Statement>,
    pub result: Expression,
}

pub enum TestStep {
    /// Calls a function, and checks its result if one is given.
    Call {
        function: usize,
        argument: i64,
        expected: Option<i64>,
    },
    Check {
        cell: usize,
        expected: i64,
    },
    Put {
        cell: usize,
        value: i64,
    },
}

pub struct Program {
    /// For each cell, a number from which a language chooses where to keep it.
    pub storage: [usize; CELLS],
    pub functions: Vec<Function>,
    /// The tests of each of two files.
    pub files: [Vec<Vec<TestStep>>; 2],
    pub is_tidy: bool,
    pub isolates_files: bool,
    pub inputs: [i64; INPUTS],
    /// The number of comments in the source, and of lines in the README.
    pub comments: usize,
}

impl Program {
    /// In every second program each function and test puts the cells back to zero. No order of the tests then fails,
    /// and only a mutant can reveal that they share state. Every third program has a loop.
    pub fn generate(seed: u64, isolates_files: bool) -> Self {
        let (rng, is_tidy) = (&mut Rng::with_seed(seed), seed.is_multiple_of(2));
        let mut functions: Vec<Function> = (0..FUNCTIONS).map(|_| function(rng, is_tidy)).collect();
        if seed % 3 == 1 {
            functions[0].statements.insert(1, Statement::Lower(rng.usize(..CELLS), 1));
        }
        let (storage, files, mut cells) = ([0; CELLS], Default::default(), [0; CELLS]);
        let program = Self { storage, functions, files, is_tidy, isolates_files, inputs: [1; INPUTS], comments: 0 };
        let mut tests: Vec<_> = (0..TESTS).map(|_| test(rng, &program, &mut cells)).collect();
        let later = tests.split_off(rng.usize(1..TESTS));
        let mut program = Self { storage: [(); CELLS].map(|()| rng.usize(..60)), files: [tests, later], ..program };
        program.correct_expectations();
        program
    }

    /// Makes each test expect what the program does.
    pub fn correct_expectations(&mut self) {
        let (mut files, mut cells) = (std::mem::take(&mut self.files), [0; CELLS]);
        for file in &mut files {
            if self.isolates_files {
                cells = [0; CELLS];
            }
            for step in file.iter_mut().flatten() {
                match step {
                    TestStep::Call { function, argument, expected } => {
                        let result = self.call(*function, *argument, &mut cells);
                        *expected = expected.map(|_| result);
                    }
                    TestStep::Check { cell, expected } => *expected = cells[*cell],
                    TestStep::Put { cell, value } => cells[*cell] = *value,
                }
            }
        }
        self.files = files;
    }

    pub fn call(&self, function: usize, argument: i64, cells: &mut [i64; CELLS]) -> i64 {
        let Function { statements, result } = &self.functions[function];
        let returned = statements.iter().find_map(|statement| self.run(statement, argument, cells));
        returned.unwrap_or_else(|| self.value(result, argument, cells))
    }

    /// Runs a statement, and gives the value that it returns, if any.
    fn run(&self, statement: &Statement, argument: i64, cells: &mut [i64; CELLS]) -> Option<i64> {
        match statement {
            Statement::Put(cell, value) => cells[*cell] = self.value(value, argument, cells),
            Statement::Lower(cell, limit) => cells[*cell] = cells[*cell].min(*limit),
            Statement::Return(value) => return Some(self.value(value, argument, cells)),
            Statement::IfAbove(value, limit, then) => {
                return (self.value(value, argument, cells) > *limit).then(|| self.run(then, argument, cells))?;
            }
        }
        None
    }

    fn value(&self, expression: &Expression, argument: i64, cells: &mut [i64; CELLS]) -> i64 {
        match expression {
            Expression::Number(number) => *number,
            Expression::Argument => argument,
            Expression::Offset => OFFSET,
            Expression::Get(cell) => cells[*cell],
            Expression::Input(input) => self.inputs[*input],
            Expression::Call(function) => self.call(*function, argument, cells),
            Expression::Sum(left, right) => self.value(left, argument, cells) + self.value(right, argument, cells),
        }
    }
}

pub fn expression(rng: &mut Rng) -> Expression {
    let operand = |rng: &mut Rng| match rng.u8(..7) {
        0 => Expression::Offset,
        1 | 2 => Expression::Number(rng.i64(1..5)),
        3 | 4 => Expression::Argument,
        _ => Expression::Get(rng.usize(..CELLS)),
    };
    if rng.bool() { operand(rng) } else { Expression::Sum(operand(rng).into(), operand(rng).into()) }
}

pub fn function(rng: &mut Rng, is_tidy: bool) -> Function {
    let cell = rng.usize(..CELLS);
    let sometimes = |rng: &mut Rng, statement: Statement| match rng.u8(..3) {
        0 => Statement::IfAbove(expression(rng), rng.i64(0..4), statement.into()),
        _ => statement,
    };
    let first = Statement::Put(cell, expression(rng));
    let second = match (is_tidy, rng.bool()) {
        (true, true) => {
            Statement::IfAbove(Expression::Get(cell), 0, Statement::Put(cell, Expression::Number(0)).into())
        }
        (true, false) => Statement::Put(cell, Expression::Number(0)),
        (false, _) => {
            let put = Statement::Put(rng.usize(..CELLS), expression(rng));
            sometimes(rng, put)
        }
    };
    Function { statements: vec![sometimes(rng, first), second], result: expression(rng) }
}

pub fn test(rng: &mut Rng, program: &Program, cells: &mut [i64; CELLS]) -> Vec<TestStep> {
    let step = |rng: &mut Rng, cells: &mut [i64; CELLS]| match (rng.u8(..6), rng.usize(..CELLS)) {
        (0..3, _) => {
            let (function, argument) = (rng.usize(..program.functions.len()), rng.i64(0..6));
            let result = program.call(function, argument, cells);
            TestStep::Call { function, argument, expected: rng.bool().then_some(result) }
        }
        (3, cell) => {
            cells[cell] = if program.is_tidy { 0 } else { rng.i64(0..4) };
            TestStep::Put { cell, value: cells[cell] }
        }
        (_, cell) => TestStep::Check { cell, expected: cells[cell] },
    };
    (0..rng.usize(1..3)).map(|_| step(rng, cells)).collect()
}
