//! What the world's own script is told of edits and of players.

use loam_map::{Block, Map, Value};
use loam_protocol::{EditRecord, Notice};
use loam_sim::Simulation;

use super::Server;
use crate::DroppedData;

impl Server {
    /// Has the world's script hear now of what it has yet to. Returns whether it has heard all.
    pub fn run_script(&mut self) -> bool {
        let is_done = self.simulation.run_script(&mut self.map, &mut self.keeper.world_data);
        self.follow_simulation();
        is_done
    }

    /// Whether there is anything to [poll](Self::poll_dropped_data).
    #[inline]
    pub fn has_dropped_data(&self) -> bool {
        !self.keeper.drops.is_empty()
    }

    /// The data of the next block that has ended. The world's script is told as the game is.
    pub fn poll_dropped_data(&mut self) -> Option<DroppedData> {
        let dropped = self.keeper.drops.pop()?;
        self.simulation.tell_script("block_data_dropped", || {
            let data = Value::from_typed_bytes(&dropped.data).unwrap_or_default();
            vec![Value::Vector3i(dropped.cell), dropped.block.as_str().into(), data]
        });
        Some(dropped)
    }

    pub(super) fn script_allows(&mut self, request: &EditRecord) -> bool {
        let edit = self.simulation.has_script().then(|| describe(request, &self.map));
        let is_allowed = edit.is_none_or(|it| {
            self.simulation.allows(it, &mut self.map, &mut self.keeper.world_data)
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

pub(super) fn tell(notice: &Notice, simulation: &mut Simulation) {
    match notice {
        Notice::Joined(player) => simulation.tell_script("peer_joined", || {
            let key: String = player.key.iter().map(|byte| format!("{byte:02x}")).collect();
            vec![Value::Int(player.peer.into()), player.name.as_str().into(), key.as_str().into()]
        }),
        &Notice::Left(peer, _) => {
            simulation.tell_script("peer_left", || vec![Value::Int(peer.into())])
        }
        _ => {}
    }
}
