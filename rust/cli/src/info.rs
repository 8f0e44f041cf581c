//! `loam info`.

use std::io::{Write, stdout};
use std::path::Path;

use loam_map::BlockType;
use loam_runtime::one_line;
use serde_json::{Value, json};

use crate::reading::Reading;

pub fn run(path: &Path, as_json: bool) -> anyhow::Result<()> {
    let save = Reading::open(path)?;
    let (summary, world) = (save.file.summary()?, save.blueprint.bounds.cells());
    let extent = save.extent(save.file.columns()?.into_iter());
    let names = |is_placeholder: bool| {
        let chosen =
            save.table.types()[1..].iter().filter(|it| it.is_placeholder == is_placeholder);
        chosen.map(|kind: &BlockType| &kind.name).collect::<Vec<_>>()
    };
    let data = save.file.world_data()?;
    // The others are Loam's own.
    let keys: Vec<_> = data.values.keys().filter(|key| !key.starts_with('\0')).collect();
    let facts = [
        ("format", json!(summary.format)),
        ("seed", json!(save.blueprint.seed)),
        ("min_y", json!(world.min().y)),
        ("max_y", json!(world.max().y)),
        (
            "generator",
            json!(if save.blueprint.is_scripted {
                "script"
            } else {
                save.blueprint.generator.kind()
            }),
        ),
        ("chunks", json!(summary.chunks)),
        ("edited_chunks", json!(summary.edited_chunks)),
        ("waiting_edits", json!(summary.waiting_edits)),
        ("extent", json!(extent)),
        ("bytes", json!(summary.bytes)),
        ("world_data", json!(keys)),
        ("blocks", json!(names(false))),
        ("missing_blocks", json!(names(true))),
    ];
    // A game's saves wait while it is open, and printing may wait for a pager.
    drop(save);
    if as_json {
        let facts = facts.into_iter().map(|(name, value)| (name.to_owned(), value));
        return Ok(writeln!(stdout(), "{}", ascii_json(&Value::Object(facts.collect())))?);
    }
    for (name, value) in facts {
        writeln!(stdout(), "{:<15} {}", name.replace('_', " "), one_line(value))?;
    }
    Ok(())
}

/// JSON itself escapes only some of the characters that can steer a terminal.
fn ascii_json(value: &Value) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..0x7f) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    format!("{value:#}").encode_utf16().map(escape).collect()
}
