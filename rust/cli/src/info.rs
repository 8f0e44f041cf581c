//! `loam info`.

use std::io::{Write, stdout};
use std::path::Path;

use loam_map::BlockType;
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
    if as_json {
        let facts = facts.into_iter().map(|(name, value)| (name.to_owned(), value));
        return Ok(writeln!(stdout(), "{:#}", Value::Object(facts.collect()))?);
    }
    // As JSON values here too, which keeps a game's names from reaching the terminal as codes.
    for (name, value) in facts {
        writeln!(stdout(), "{:<15} {value}", name.replace('_', " "))?;
    }
    Ok(())
}
