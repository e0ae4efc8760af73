//! Formats polymut's `tracing` events as lines of the debug log.

use std::fmt::{Debug, Write};
use std::time::Instant;

use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::log;

/// Enough for most lines, so that they need one allocation.
const USUAL_LINE_BYTES: usize = 192;

/// Starts collecting polymut's own events. With `is_verbose` they also go to stderr.
pub fn install_subscriber(is_verbose: bool) {
    log::set_verbose(is_verbose);
    // Libraries log too: the MCP server would add every message that it exchanges.
    let own_events = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::DEBUG);
    let subscriber = tracing_subscriber::registry().with(own_events).with(LogLayer { started: Instant::now() });
    tracing::subscriber::set_global_default(subscriber).expect("the subscriber is installed only once");
}

struct LogLayer {
    started: Instant,
}

impl<S: Subscriber> Layer<S> for LogLayer {
    fn on_event(&self, event: &Event<'_>, _context: Context<'_, S>) {
        let (time, thread) = (self.started.elapsed(), std::thread::current());
        let mut line = LogLine(String::with_capacity(USUAL_LINE_BYTES));
        let _ = write!(line.0, "{:4}.{:03} [{}]", time.as_secs(), time.subsec_millis(), thread.name().unwrap_or("-"));
        event.record(&mut line);
        if line.0.contains('\n') {
            line.0 = line.0.trim_end().replace('\n', "\n    | ");
        }
        log::add_line(&line.0);
    }
}

struct LogLine(String);

impl Visit for LogLine {
    /// Text is written as it is. The library's formatter escapes quotes and backslashes, and a secret that holds one
    /// would then no longer be recognised.
    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.extend([" ", field.name(), "=", value]);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        let _ = match field.name() {
            "message" => write!(self.0, " {value:?}"),
            name => write!(self.0, " {name}={value:?}"),
        };
    }
}
