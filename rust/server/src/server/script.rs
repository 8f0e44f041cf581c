//! What the world's own script is told of edits and of players.

use loam_map::{Block, Map, Value};
use loam_protocol::{EditRecord, Notice};

use super::Server;
use crate::DroppedData;

const DATA_DROPPED: &str = "block_data_dropped";
const MAX_UNHEARD_DROPS: usize = 4096;

impl Server {
    /// Has the world's script hear now of what it has yet to. Returns whether it has heard all.
    pub fn run_script(&mut self) -> bool {
        let is_done =
            self.simulation.world_script().run_script(&mut self.map, &mut self.keeper.game);
        self.follow_simulation();
        is_done
    }

    /// Whether there is anything to [poll](Self::poll_dropped_data).
    #[inline]
    pub fn has_dropped_data(&self) -> bool {
        !self.keeper.drops.is_empty()
    }

    /// The data of the next block that has ended. The world's script is told as the game is.
    /// If neither can hear of it, it stays in the save for a game that can.
    pub fn poll_dropped_data(&mut self) -> Option<DroppedData> {
        let is_heard =
            !self.is_unattended || self.simulation.world_script().script_defines(DATA_DROPPED);
        if !is_heard && self.keeper.drops.len() <= MAX_UNHEARD_DROPS {
            return None;
        }
        let dropped = self.keeper.drops.pop()?;
        if !is_heard {
            self.simulation.output_mut().warn(format!(
                "the data of the {} at {} is lost: the world's script has no {DATA_DROPPED}, and the save keeps only {MAX_UNHEARD_DROPS} for the game",
                dropped.block, dropped.cell
            ));
        }
        self.simulation.script_calls_mut().tell_script(DATA_DROPPED, || {
            let data = Value::from_typed_bytes(&dropped.data).unwrap_or_default();
            vec![Value::Vector3i(dropped.cell), dropped.block.as_str().into(), data]
        });
        Some(dropped)
    }

    /// Tells the script of the first notice that it has not heard of. Returns whether there is one.
    pub(super) fn tell_script_of_notice(&mut self) -> bool {
        match self.guests.notices.get(self.notices_told_to_script) {
            None => return false,
            Some(Notice::Joined(player)) => {
                self.simulation.script_calls_mut().tell_script("peer_joined", || {
                    let key: String = player.key.iter().map(|byte| format!("{byte:02x}")).collect();
                    vec![
                        Value::Int(player.peer.into()),
                        player.name.as_str().into(),
                        key.as_str().into(),
                    ]
                })
            }
            Some(&Notice::Left(peer, _)) => {
                self.see_off(peer);
                self.simulation
                    .script_calls_mut()
                    .tell_script("peer_left", || vec![Value::Int(peer.into())]);
                // Now, while the player's object is still there.
                self.run_script();
            }
            Some(_) => {}
        }
        self.notices_told_to_script += 1;
        true
    }

    pub(super) fn script_allows(&mut self, request: &EditRecord) -> bool {
        let edit =
            self.simulation.script_calls().has_script().then(|| describe(request, &self.map));
        let is_allowed = edit.is_none_or(|it| {
            self.simulation.world_script().allows(it, &mut self.map, &mut self.keeper.game)
        });
        self.follow_simulation();
        is_allowed
    }
}

/// As a `LoamEdit` has it, with the kind as a word.
pub(super) fn describe(record: &EditRecord, map: &Map) -> Value {
    let name = |block: Option<Block>| block.map_or("", |block| &map.table()[block].name).into();
    let (edit, cells) = (&record.edit, record.edit.cells());
    Value::record([
        ("kind", format!("{:?}", record.kind()).to_lowercase().as_str().into()),
        ("peer", Value::Int(record.author.into())),
        ("from", Value::Vector3i(cells.min())),
        ("to", Value::Vector3i(cells.max())),
        ("block", name(edit.block())),
        ("previous_block", name(record.previous)),
    ])
}
