//! `tracing` events and the times of spans, as lines for a program to print.
//!
//! The other crates only emit events and spans. The extension and the `loam` program each call
//! [`install`] once, with their own way to print a [`Line`].

use std::fmt::{self, Debug, Write};
use std::{env, io};

use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Metadata};
use tracing_subscriber::Registry;
use tracing_subscriber::fmt::format::{DefaultFields, FmtSpan, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormattedFields};

/// The environment variable that names the finest level to print.
const LEVEL_VARIABLE: &str = "LOAM_LOG";

/// An event, or the end of a span, in words.
pub struct Line {
    /// The level of the event or the span, and its place in the code.
    pub metadata: &'static Metadata<'static>,
    /// Who is speaking: the event's `source` field if it has one, and else its target.
    pub source: String,
    /// The message and any other fields, or the span's path and time. It is not escaped.
    pub text: String,
}

/// Has `print` called with each line, on the thread that caused it. `print` may itself log.
///
/// Levels finer than `$LOAM_LOG`, or than `info` without that, are switched off, so that such an
/// event or span costs one comparison. Only the first call in a process has any effect.
pub fn install(print: fn(Line)) {
    let setting = env::var(LEVEL_VARIABLE).unwrap_or_default();
    let level = if setting.is_empty() { Ok(LevelFilter::INFO) } else { setting.trim().parse() };
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(*level.as_ref().unwrap_or(&LevelFilter::INFO))
        .with_span_events(FmtSpan::CLOSE)
        // Lines leave through `print`, which needs more than their bytes.
        .with_writer(io::sink)
        .event_format(LinePrinter(print))
        .finish();
    // Global, because a scoped subscriber drops the events that come while it is printing.
    if tracing::subscriber::set_global_default(subscriber).is_ok() && level.is_err() {
        tracing::warn!(
            target: "Loam",
            "{LEVEL_VARIABLE} is {setting:?}, and is ignored: use error, warn, info, debug or trace"
        );
    }
}

struct LinePrinter(fn(Line));

impl FormatEvent<Registry, DefaultFields> for LinePrinter {
    fn format_event(
        &self,
        context: &FmtContext<'_, Registry, DefaultFields>,
        _: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let (metadata, mut fields) = (event.metadata(), EventFields::default());
        event.record(&mut fields);
        let text = if metadata.is_span() {
            format!("{} took {}", span_path(context), fields.busy_time)
        } else {
            fields.message + &fields.others
        };
        let source = fields.source.unwrap_or_else(|| metadata.target().to_owned());
        self.0(Line { metadata, source, text });
        Ok(())
    }
}

/// The span that has ended and those round it, such as `frame/tick{number=7}`.
fn span_path(context: &FmtContext<'_, Registry, DefaultFields>) -> String {
    let spans = context.event_scope().into_iter().flat_map(|scope| scope.from_root());
    let names = spans.map(|span| match span.extensions().get::<FormattedFields<DefaultFields>>() {
        Some(fields) if !fields.is_empty() => format!("{}{{{fields}}}", span.name()),
        _ => span.name().to_owned(),
    });
    names.collect::<Vec<_>>().join("/")
}

#[derive(Default)]
struct EventFields {
    source: Option<String>,
    message: String,
    /// How long a span that has ended was entered.
    busy_time: String,
    /// The remaining fields, each as ` name=value`.
    others: String,
}

impl Visit for EventFields {
    fn record_str(&mut self, field: &Field, value: &str) {
        match field.name() {
            "source" => self.source = Some(value.to_owned()),
            _ => self.record_debug(field, &value),
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        match field.name() {
            "message" => self.message = format!("{value:?}"),
            "time.busy" => self.busy_time = format!("{value:?}"),
            name => _ = write!(self.others, " {name}={value:?}"),
        }
    }
}
