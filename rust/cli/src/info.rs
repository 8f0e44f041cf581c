//! `loam info`.

use std::io::{Write, stdout};
use std::path::Path;

use loam_map::{BlockType, RecordKind};
use loam_runtime::one_line;
use loam_store::SavedWorld;
use serde_json::{Value, json};

use crate::reading::{OpenSave, extent};

/// Names and values, in the order that they are printed.
type SaveInfo = Vec<(&'static str, Value)>;

pub fn run(path: &Path, as_json: bool) -> anyhow::Result<()> {
    let save = OpenSave::open(path)?;
    let mut facts = facts_of_save(&save)?;
    let worlds = save.file.worlds().map(|world| facts_of_world(&save, world));
    let worlds = worlds.collect::<anyhow::Result<Vec<SaveInfo>>>()?;
    // A game's saves wait while the file is open, and printing may wait for a pager.
    drop(save);
    if as_json {
        // The main world's facts are also at the top, where a program that knows one world looks.
        facts.extend(worlds[0].iter().cloned());
        facts.push(("worlds", worlds.into_iter().map(to_object).collect()));
        return Ok(writeln!(stdout(), "{}", ascii_json(&to_object(facts)))?);
    }
    print(facts)?;
    for world in worlds {
        writeln!(stdout())?;
        print(world)?;
    }
    Ok(())
}

fn facts_of_save(save: &OpenSave) -> anyhow::Result<SaveInfo> {
    let (summary, game) = (save.file.summary()?, save.file.game()?);
    let names = |is_placeholder: bool| {
        let chosen = save.table.types()[1..]
            .iter()
            .filter(|it| it.is_placeholder == is_placeholder && !it.is_variant);
        chosen.map(|kind: &BlockType| &kind.name).collect::<Vec<_>>()
    };
    Ok(vec![
        ("format", json!(summary.format)),
        ("bytes", json!(summary.bytes)),
        ("players", json!(game.players.len())),
        ("world_data", json!(game.world_data.values.keys().collect::<Vec<_>>())),
        ("blocks", json!(names(false))),
        ("missing_blocks", json!(names(true))),
    ])
}

fn facts_of_world(save: &OpenSave, world: SavedWorld) -> anyhow::Result<SaveInfo> {
    let (summary, blueprint) = (world.summary()?, save.blueprint(world)?);
    let generator = if blueprint.is_scripted { "script" } else { blueprint.generator.kind() };
    let regions = world.regions()?.summaries;
    let count = |kind| -> usize {
        regions.iter().filter(|it| it.kind == kind).map(|it| it.keys.len()).sum()
    };
    Ok(vec![
        ("world", json!(world.definition().name)),
        ("seed", json!(blueprint.seed)),
        ("min_y", json!(blueprint.bounds.cells().min().y)),
        ("max_y", json!(blueprint.bounds.cells().max().y)),
        ("generator", json!(generator)),
        ("chunks", json!(summary.chunks)),
        ("edited_chunks", json!(summary.edited_chunks)),
        ("waiting_edits", json!(summary.waiting_edits)),
        ("objects", json!(count(RecordKind::Object))),
        ("scheduled", json!(count(RecordKind::ScheduledMessage))),
        ("extent", json!(extent(&world.columns()?, blueprint.bounds))),
    ])
}

fn print(facts: SaveInfo) -> std::io::Result<()> {
    for (name, value) in facts {
        writeln!(stdout(), "{:<15} {}", name.replace('_', " "), one_line(value))?;
    }
    Ok(())
}

fn to_object(facts: SaveInfo) -> Value {
    Value::Object(facts.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

/// JSON itself escapes only some of the characters that can steer a terminal.
fn ascii_json(value: &Value) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..0x7f) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    format!("{value:#}").encode_utf16().map(escape).collect()
}
