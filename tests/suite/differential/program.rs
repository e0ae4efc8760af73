//! A random program over a few cells of shared state, with tests that pass in their own order.

use fastrand::Rng;

pub const CELLS: usize = 3;
const FUNCTIONS: usize = 3;
const TESTS: usize = 7;

/// An integer expression. `Argument` is the function's one parameter.
pub enum Expression {
    Number(i64),
    Argument,
    Get(usize),
    Sum(Box<Expression>, Box<Expression>),
}

pub enum Statement {
    Put(usize, Expression),
    /// Runs the statement if the expression is greater than the number.
    IfAbove(Expression, i64, Box<Statement>),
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
}

impl Program {
    /// In every second program each function and test puts the cells back to zero. No order of the tests then fails,
    /// and only a mutant can reveal that they share state.
    pub fn generate(seed: u64) -> Self {
        let (rng, is_tidy) = (&mut Rng::with_seed(seed), seed.is_multiple_of(2));
        let functions: Vec<Function> = (0..FUNCTIONS).map(|_| function(rng, is_tidy)).collect();
        let mut cells = [0; CELLS];
        let mut tests: Vec<_> = (0..TESTS).map(|_| test(rng, &functions, &mut cells, is_tidy)).collect();
        let later = tests.split_off(rng.usize(1..TESTS));
        Self { storage: [(); CELLS].map(|()| rng.usize(..60)), functions, files: [tests, later] }
    }
}

fn expression(rng: &mut Rng) -> Expression {
    let operand = |rng: &mut Rng| match rng.u8(..3) {
        0 => Expression::Number(rng.i64(1..5)),
        1 => Expression::Argument,
        _ => Expression::Get(rng.usize(..CELLS)),
    };
    if rng.bool() { operand(rng) } else { Expression::Sum(operand(rng).into(), operand(rng).into()) }
}

fn function(rng: &mut Rng, is_tidy: bool) -> Function {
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

fn test(rng: &mut Rng, functions: &[Function], cells: &mut [i64; CELLS], is_tidy: bool) -> Vec<TestStep> {
    let step = |rng: &mut Rng, cells: &mut [i64; CELLS]| match (rng.u8(..6), rng.usize(..CELLS)) {
        (0..3, _) => {
            let (function, argument) = (rng.usize(..functions.len()), rng.i64(0..6));
            let result = functions[function].call(argument, cells);
            TestStep::Call { function, argument, expected: rng.bool().then_some(result) }
        }
        (3, cell) => {
            cells[cell] = if is_tidy { 0 } else { rng.i64(0..4) };
            TestStep::Put { cell, value: cells[cell] }
        }
        (_, cell) => TestStep::Check { cell, expected: cells[cell] },
    };
    (0..rng.usize(1..3)).map(|_| step(rng, cells)).collect()
}

impl Function {
    fn call(&self, argument: i64, cells: &mut [i64; CELLS]) -> i64 {
        self.statements.iter().for_each(|statement| statement.run(argument, cells));
        self.result.value(argument, cells)
    }
}

impl Statement {
    fn run(&self, argument: i64, cells: &mut [i64; CELLS]) {
        match self {
            Self::Put(cell, value) => cells[*cell] = value.value(argument, cells),
            Self::IfAbove(value, limit, then) if value.value(argument, cells) > *limit => then.run(argument, cells),
            Self::IfAbove(..) => {}
        }
    }
}

impl Expression {
    fn value(&self, argument: i64, cells: &[i64; CELLS]) -> i64 {
        match self {
            Self::Number(number) => *number,
            Self::Argument => argument,
            Self::Get(cell) => cells[*cell],
            Self::Sum(left, right) => left.value(argument, cells) + right.value(argument, cells),
        }
    }
}
