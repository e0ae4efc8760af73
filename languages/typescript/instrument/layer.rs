//! The layers of code that instrumentation wraps around the user's.

/// The order of wraps around one span, from the outside in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TypeScriptLayer {
    CallMarker,
    Entry,
    ReactiveStatement,
    Arm,
    LoopBody,
    LineProbe,
    ExternalEffect,
    Statement,
    StatementStart,
    Switch,
    Result,
    Operands,
}
