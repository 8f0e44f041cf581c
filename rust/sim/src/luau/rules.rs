//! Running the game's rules over one chunk.

use std::sync::Arc;

use loam_map::{Edit, Mask};
use mlua::{Error, Function};

use super::interpreter::Visit;
use super::scripts::Compiled;
use super::{Context, Effect, Interpreter};
use crate::jobs::Message;
use crate::scene::{Scene, Stage};
use crate::workspace::Workspace;

const UPDATE: &str = "update";
/// For one cell.
const MAX_WORK: u32 = 250_000;

pub(crate) fn are_rules_due(stage: &Stage) -> bool {
    stage.settings.rules.iter().any(|rule| rule.is_due(stage.tick))
}

/// Returns whether any rule that is on has cells here.
pub(crate) fn run_rules(
    work: &mut Workspace,
    scene: &Arc<Scene>,
    interpreter: &Interpreter,
) -> bool {
    let (stage, mut has_cells) = (&scene.stage, false);
    let Some(chunk) = scene.chunk(work.position) else { return false };
    let rules =
        stage.settings.rules.iter().zip(&stage.nature.rule_blocks).zip(&stage.scripts.rules);
    for (((rule, blocks), script), index) in rules.zip(0..) {
        let mut cells = chunk.mask_where(|block| blocks.contains(&block.id()));
        cells &= &Mask::of_box(work.position, scene.map.bounds().cells());
        if cells.is_empty() || !stage.scripts.is_on(script, UPDATE) {
            continue;
        }
        has_cells = true;
        let random = stage.random("rules").keyed(index);
        let is_due = rule.is_due(stage.tick);
        let mut chosen = (cells.cells_in(work.position).take_while(|_| is_due))
            .filter(|&cell| random.at_cell(cell).chance(rule.chance))
            .peekable();
        if chosen.peek().is_some() {
            let context = interpreter.visit(Context::new(scene.clone(), None), |visit| {
                let Some(update) = update_of(script, visit) else { return };
                chosen.all(|cell| {
                    visit.context().random = random.at_cell(cell).keyed(1);
                    visit
                        .call(
                            script,
                            UPDATE,
                            &update,
                            MAX_WORK,
                            (visit.world(), cell.x, cell.y, cell.z),
                        )
                        .is_some()
                });
            });
            context.effects.into_iter().for_each(|effect| take_effect(effect, work));
        }
    }
    has_cells
}

fn update_of(script: &Compiled, visit: &Visit) -> Option<Function> {
    let functions = visit.load(script)?;
    let missing = |_| Error::runtime("a rule must return a table with the function update");
    visit.guard(script, UPDATE, MAX_WORK, || functions.raw_get(UPDATE).map_err(missing))
}

/// A write to the rule's own chunk is made here and now. One beyond it is a message.
fn take_effect(effect: Effect, work: &mut Workspace) {
    let (map, position) = (&work.scene.map, work.position);
    match effect {
        Effect::Edit(edit @ (Edit::Block { cell, .. } | Edit::Level { cell, .. }))
            if work.owns(cell) =>
        {
            edit.apply(&mut work.chunk, position, map.bounds(), map.table());
        }
        Effect::Edit(Edit::Block { cell, block }) if map.get(cell).is_some() => {
            work.messages.extend(map.get(cell).map(|old| Message::Swap(cell, old, block)));
        }
        effect => work.messages.push(Message::Script(Box::new(effect))),
    }
}
