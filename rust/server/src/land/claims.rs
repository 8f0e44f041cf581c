//! Who wants and holds which columns. It decides what is loaded, and who is sent an edit.

use std::collections::{BTreeMap, VecDeque};

use loam_map::{CellBox, ColumnPos, Layers, Map};
use loam_protocol::{HOST, PeerId};
use rustc_hash::{FxHashMap, FxHashSet};

/// On whose account terrain is loaded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Claimant {
    /// The peer has asked for it.
    Peer(PeerId),
    /// The host checks that guest's moves against it.
    MoveCheck(PeerId),
    /// The host has to see a cell to judge that guest's edit.
    EditCheck(PeerId),
    /// Tiles are being made from it, or too many edits wait for it.
    Upkeep,
}

#[derive(Default)]
pub(crate) struct Claims {
    by_claimant: BTreeMap<Claimant, Claim>,
    by_column: FxHashMap<ColumnPos, Vec<Share>>,
    /// The columns that have lost their last claimant.
    released: Vec<ColumnPos>,
}

/// One claimant's part in one column.
struct Share {
    claimant: Claimant,
    /// The lowest layer that a guest has been sent, if any.
    held: Option<i32>,
}

#[derive(Default)]
struct Claim {
    /// Each with the layer that it must reach.
    columns: FxHashMap<ColumnPos, i32>,
    /// Each with the layer that it must reach, the nearest first.
    unloaded: VecDeque<(ColumnPos, i32)>,
}

impl Claims {
    /// Replaces what `claimant` wants with `wanted`, which is in the order to load it in.
    pub fn set(&mut self, claimant: Claimant, wanted: &[(ColumnPos, Layers)]) {
        let Claim { columns: mut old, unloaded } =
            self.by_claimant.remove(&claimant).unwrap_or_default();
        for (position, _) in unloaded {
            old.insert(position, i32::MAX);
        }
        // A player who walks keeps nearly all, so only the difference is looked up.
        let mut new = Claim::default();
        new.columns.reserve(wanted.len());
        for &(position, Layers { bottom, .. }) in wanted {
            let loaded = old.remove(&position);
            if loaded.is_none() {
                self.by_column.entry(position).or_default().push(Share { claimant, held: None });
            }
            new.unloaded.extend(loaded.is_none_or(|it| it > bottom).then_some((position, bottom)));
            new.columns.insert(position, bottom);
        }
        for position in old.into_keys() {
            let shares = self.by_column.entry(position).or_default();
            if let Some(index) = shares.iter().position(|it| it.claimant == claimant) {
                shares.swap_remove(index);
            }
            if shares.is_empty() {
                self.released.push(position);
            }
        }
        if !wanted.is_empty() {
            self.by_claimant.insert(claimant, new);
        }
    }

    /// Takes the columns that nobody wants any more.
    pub fn take_released(&mut self) -> Vec<ColumnPos> {
        let mut released = std::mem::take(&mut self.released);
        released.retain(|at| {
            self.by_column.get(at).is_some_and(Vec::is_empty) && self.by_column.remove(at).is_some()
        });
        released
    }

    /// Notes that a guest holds a column that it wants down to `layer`, until it no longer wants it.
    pub fn note_held(&mut self, guest: PeerId, position: ColumnPos, layer: i32) {
        let mut shares = self.by_column.get_mut(&position).into_iter().flatten();
        if let Some(share) = shares.find(|it| it.claimant == Claimant::Peer(guest)) {
            share.held = Some(layer);
        }
    }

    /// The guests who hold any of `cells`.
    pub fn guests_holding(&self, cells: CellBox) -> Vec<PeerId> {
        let shares = cells.columns().filter_map(|at| self.by_column.get(&at)).flatten();
        let holders = shares.filter(|it| it.held.is_some_and(|low| low <= cells.layers().top));
        let mut guests = Vec::from_iter(holders.filter_map(|it| it.claimant.guest()));
        guests.sort_unstable();
        guests.dedup();
        guests
    }

    /// Whether any peer has asked for anything.
    pub fn has_peers(&self) -> bool {
        matches!(self.by_claimant.keys().next(), Some(Claimant::Peer(_)))
    }

    pub fn has_guests(&self) -> bool {
        self.by_claimant.keys().take(2).any(|claimant| claimant.guest().is_some())
    }

    pub fn is_wanted_by(&self, peer: PeerId, position: ColumnPos) -> bool {
        self.by_column
            .get(&position)
            .is_some_and(|shares| shares.iter().any(|it| it.claimant == Claimant::Peer(peer)))
    }

    /// Whether a column is wanted on guests' account alone.
    pub fn is_for_guests(&self, position: ColumnPos) -> bool {
        let is_own = |it: &Share| matches!(it.claimant, Claimant::Peer(HOST) | Claimant::Upkeep);
        self.by_column.get(&position).is_some_and(|shares| !shares.iter().any(is_own))
    }

    /// How many columns are yet to be loaded, counting some twice where claims overlap.
    pub fn backlog(&self) -> usize {
        self.by_claimant.values().map(|claim| claim.unloaded.len()).sum()
    }

    /// What each claimant wants that `map` lacks and that is not `unmade`: columns, each with the layer that it must reach.
    pub fn unloaded<'a>(
        &'a mut self,
        map: &Map,
        unmade: &FxHashSet<ColumnPos>,
    ) -> impl Iterator<Item = (Claimant, &'a VecDeque<(ColumnPos, i32)>)> + use<'a> {
        for claim in self.by_claimant.values_mut() {
            claim.unloaded.retain(|(at, layer)| !map.reaches(*at, *layer) && !unmade.contains(at));
        }
        let waiting = self.by_claimant.iter().filter(|(_, claim)| !claim.unloaded.is_empty());
        waiting.map(|(&claimant, claim)| (claimant, &claim.unloaded))
    }
}

impl Claimant {
    fn guest(self) -> Option<PeerId> {
        match self {
            Self::Peer(peer) if peer != HOST => Some(peer),
            _ => None,
        }
    }
}
