//! Turning what happened in a step into signals.

use godot::prelude::*;
use loam_map::{ColumnPos, Layers};
use loam_runtime::Event;
use loam_server::{DroppedData, SaveReport};

use super::LoamWorld;
use super::step::Step;
use crate::convert::{Placement, ToEngine};
use crate::nodes::clock;
use crate::nodes::network::LoamNetwork;
use crate::nodes::objects::LoamObjects;
use crate::plain;
use crate::session::Session;

impl Step {
    /// Gives whether there were any.
    pub(super) fn tell_events(&self) -> Option<bool> {
        let mut had_any = false;
        while let Some(event) = self.with(|session| session.world.poll_unsimulated(clock()))? {
            had_any = true;
            self.tell(event)?;
        }
        Some(had_any)
    }

    /// Gives whether there were any.
    pub(super) fn deliver_packets(&self) -> Option<bool> {
        let network = self.node()?.bind().network.get();
        Some(network.is_some_and(|network| LoamNetwork::deliver_packets(&network)))
    }

    pub(super) fn tell(&self, event: Event) -> Option<()> {
        if matches!(event, Event::PeerLeft(..) | Event::Disconnected(_)) {
            self.deliver_packets()?;
            self.hear_players()?;
        }
        let node = self.node()?;
        let network = || node.bind().network.get();
        match event {
            Event::Edited(record) => LoamWorld::tell_edit(&node, &"edited".into(), &record),
            Event::EditRefused(record) => {
                LoamWorld::tell_edit(&node, &"edit_refused".into(), &record)
            }
            Event::DataDropped(dropped) => self.tell_drops(dropped)?,
            Event::AreaChanged(cells) => {
                node.signals()
                    .area_changed()
                    .emit(cells.min().to_engine(), cells.max().to_engine());
            }
            Event::Loaded(column, layers) => self.tell_chunks("chunk_loaded", column, layers)?,
            Event::Unloaded(column, layers) => {
                self.tell_chunks("chunk_unloaded", column, layers)?
            }
            Event::Finished(wait) => self.with(|session| session.finish(wait))?,
            Event::PeerAuthenticating(player) => {
                if let Some(network) = network() {
                    LoamNetwork::on_peer_authenticating(network, player)
                }
            }
            Event::PeerTurnedAway(peer) => {
                if let Some(network) = network() {
                    LoamNetwork::on_peer_turned_away(network, peer)
                }
            }
            Event::RightsChanged(peer, rights) => {
                if let Some(network) = network() {
                    LoamNetwork::on_rights_changed(network, peer, rights)
                }
            }
            Event::PeerJoined(player) => {
                if let Some(network) = network() {
                    LoamNetwork::on_peer_joined(network, player)
                }
            }
            Event::Packet(packet, is_reliable) => {
                if let Some(mut network) = network() {
                    network.bind_mut().on_packet(packet, is_reliable)
                }
            }
            Event::Placed(position) => {
                let position = Placement::of(&node).global_point(position.point());
                network().into_iter().for_each(|it| LoamNetwork::put_player(it, position));
            }
            Event::Simulated(event) => self.tell_simulated(event)?,
            Event::Object(event) => LoamObjects::tell(&node, event),
            Event::Path(id, cells) => {
                let cells: Array<Vector3i> = cells.into_iter().map(ToEngine::to_engine).collect();
                self.with(|session| session.paths.remove(&id))?
                    .into_iter()
                    .for_each(|it| it.finish(cells.clone()));
            }
            Event::Audited(..) => {}
            Event::PeerLeft(peer, _) => {
                network().into_iter().for_each(|it| LoamNetwork::on_peer_left(it, peer))
            }
            Event::Disconnected(parting) => _ = LoamWorld::shut(node.instance_id(), Some(&parting)),
            Event::Save(SaveReport::Committed(commit, outcome)) => {
                let problem = self.with(|session| session.saves.finish(Some(commit), outcome))?;
                problem.iter().for_each(|problem| LoamWorld::tell_failure(&node, problem));
            }
            Event::Save(SaveReport::Unreadable(cause)) => {
                LoamWorld::tell_failure(&node, &format!("loading waits, and is retried: {cause}"));
            }
            Event::Save(SaveReport::DamagedData(key)) => {
                let problem = format!(
                    "the saved world data {key:?} is damaged. Its bytes are kept, and it reads as null"
                );
                LoamWorld::tell_failure(&node, &problem);
            }
            Event::Save(SaveReport::Damaged(chunk, cause)) => {
                let problem = format!(
                    "the saved {chunk} is damaged ({cause}). Its bytes are kept, and the generator's chunk stands in for what cannot be read"
                );
                LoamWorld::tell_failure(&node, &problem);
            }
            Event::Failed(panic) => {
                self.with(Session::fail_waits)?;
                self.fail(&format!(
                    "a worker hit a bug in Loam, so part of the world is missing: {panic}"
                ))?;
            }
        }
        Some(())
    }

    /// Emits `block_data_dropped` for `first`, and for all that has dropped or drops meanwhile.
    pub(super) fn tell_drops(&self, first: DroppedData) -> Option<()> {
        let was_telling = self.with(|it| std::mem::replace(&mut it.is_telling_drops, true))?;
        let mut next = Some(first);
        while let Some(DroppedData { cell, block, data }) = next {
            let data = plain::decode_dictionary(Some(&data));
            self.node()?.signals().block_data_dropped().emit(
                cell.to_engine(),
                &StringName::from(&block),
                &data,
            );
            next = self.with(|session| session.world.server()?.poll_dropped_data())?;
        }
        self.with(|session| session.is_telling_drops = was_telling)
    }

    fn tell_chunks(&self, signal: &str, column: ColumnPos, layers: Layers) -> Option<()> {
        let signal = StringName::from(signal);
        if self.node()?.has_connections(&signal) {
            for layer in layers.iter() {
                let mut node = self.node().filter(|node| node.bind().session().is_some())?;
                node.emit_signal(&signal, vslice![column.chunk(layer).0.to_engine()]);
            }
        }
        Some(())
    }

    pub(super) fn fail(&self, problem: &str) -> Option<()> {
        if self.with(|session| session.is_news(problem))? {
            LoamWorld::tell_failure(&self.node()?, problem);
        }
        Some(())
    }
}
