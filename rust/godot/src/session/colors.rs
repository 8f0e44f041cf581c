//! Plain colours, which join a world's table as they are first used.
//!
//! Only the host can give them numbers. So a guest's edit with a new one waits a round trip, and
//! its later edits wait behind that.

use std::collections::{BTreeSet, VecDeque};

use loam_map::{BlockTable, Edit};
use loam_protocol::{NOBODY, RequestId};

use super::Session;
use crate::failure::{Failure, Report};

const MAX_POSTPONED: usize = 65_536;

/// Makes an edit, in the numbers of a world's table as it then is.
type EditMaker = Box<dyn Fn(&mut Session) -> Result<Edit, Failure>>;

#[derive(Default)]
pub struct Colors {
    /// Those that the last edit lacked.
    wanted: Vec<[u8; 3]>,
    /// Those of this frame. They are asked for together, since each request counts against the rate.
    unasked: BTreeSet<[u8; 3]>,
    /// Each with the sync by which the host has answered, once that has been asked for.
    postponed: VecDeque<(Option<RequestId>, EditMaker)>,
}

impl Colors {
    #[inline]
    pub fn has_postponed(&self) -> bool {
        !self.postponed.is_empty()
    }
}

impl Session {
    /// Gets the world the plain colours among `names`. If that takes asking the host, it fails.
    pub fn learn_colors(&mut self, names: &[String]) -> Result<(), Failure> {
        let missing =
            self.world.map().table().missing_colors(names).map_err(Failure::out_of_range)?;
        if let Some(server) = self.world.server() {
            server.add_colors(names).map_err(Failure::out_of_range)?;
        } else if !missing.is_empty() {
            self.colors.wanted = missing.into_iter().map(|kind| kind.color).collect();
            return Err(Failure::out_of_range(
                "the host has no room for more of its guests' plain colors, or takes none from a visitor",
            ));
        }
        self.names.extend_to(self.world.map().table());
        Ok(())
    }

    /// For an edit that has come to `outcome`, and that failed or cannot be made yet.
    #[cold]
    pub fn postpone(
        &mut self,
        outcome: Result<Edit, Failure>,
        make: EditMaker,
    ) -> Result<(), Failure> {
        let wanted = std::mem::take(&mut self.colors.wanted);
        let Some(replica) = self.world.replica_mut() else { return outcome.map(drop) };
        if self.colors.postponed.len() >= MAX_POSTPONED {
            return Err(Failure::out_of_range(format!(
                "{MAX_POSTPONED} edits are waiting for new colors, which is the limit: await flush()"
            )));
        }
        self.colors.postponed.push_back(if wanted.is_empty() {
            let edit = outcome?;
            edit.check(replica.map().bounds(), replica.map().table())
                .map_err(Failure::out_of_range)?;
            (Some(0), Box::new(move |_| Ok(edit.clone())))
        } else {
            self.colors.unasked.extend(wanted);
            (None, make)
        });
        Ok(())
    }

    /// Makes the edits that the host has now answered for.
    pub fn make_postponed_edits(&mut self) {
        if let Some(replica) = self.world.replica_mut().filter(|_| !self.colors.unasked.is_empty())
        {
            let colors = std::mem::take(&mut self.colors.unasked).into_iter();
            replica.ask_for_colors(colors.take(BlockTable::MAX_COLORS).collect());
            let sync = replica.sync();
            self.colors.postponed.iter_mut().for_each(|(id, _)| _ = id.get_or_insert(sync));
        }
        let is_due = |session: &Self, id: Option<RequestId>| {
            session.world.replica().zip(id).is_some_and(|(replica, id)| replica.has_synced(id))
        };
        while self.colors.postponed.front().is_some_and(|&(id, _)| is_due(self, id))
            && let Some((_, make)) = self.colors.postponed.pop_front()
        {
            make(self).and_then(|edit| Ok(self.world.edit(&edit, NOBODY)?)).code("LoamWorld");
            self.colors.wanted.clear();
        }
        self.world.hold_back_waits(self.colors.has_postponed());
    }
}
