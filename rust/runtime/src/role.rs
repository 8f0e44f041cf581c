//! What a host and a guest each do for the same call.

use std::time::Duration;

use loam_client::{Replica, ReplicaEditError};
use loam_map::{Area, BlockType, Changes, Edit, EditError, Map, TableError, TilePos};
use loam_objects::Population;
use loam_protocol::{HOST, Move, Notice, Packet, PeerId, RequestId, TerrainLimits, TileNews};
use loam_server::{Server, ServerEditError};
use loam_sim::Weather;

pub(crate) enum Role {
    Host(Box<Server>),
    Guest(Box<Replica>),
}

/// Why an edit was not made. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WorldEditError {
    /// On a host.
    #[error(transparent)]
    Host(#[from] ServerEditError),
    /// On a guest.
    #[error(transparent)]
    Guest(#[from] ReplicaEditError),
}

impl WorldEditError {
    /// What is wrong with the edit itself, if that is the cause.
    pub fn fault(&self) -> Option<&EditError> {
        match self {
            Self::Host(ServerEditError::Invalid(fault))
            | Self::Guest(ReplicaEditError::Invalid(fault)) => Some(fault),
            _ => None,
        }
    }
}

impl Role {
    #[inline]
    pub fn map(&self) -> &Map {
        match self {
            Self::Host(server) => server.map(),
            Self::Guest(replica) => replica.map(),
        }
    }

    pub fn peer(&self) -> PeerId {
        match self {
            Self::Host(_) => HOST,
            Self::Guest(replica) => replica.peer(),
        }
    }

    pub fn seed(&self) -> i64 {
        match self {
            Self::Host(server) => server.seed(),
            Self::Guest(replica) => replica.seed(),
        }
    }

    pub fn population(&self) -> &Population {
        match self {
            Self::Host(server) => server.simulation().objects().population(),
            Self::Guest(replica) => replica.population(),
        }
    }

    /// How much terrain a guest may ask for.
    pub fn limits(&self) -> Option<TerrainLimits> {
        match self {
            Self::Host(_) => None,
            Self::Guest(replica) => Some(replica.limits()),
        }
    }

    /// How many columns a host is yet to load.
    pub fn backlog(&self) -> usize {
        match self {
            Self::Host(server) => server.backlog(),
            Self::Guest(_) => 0,
        }
    }

    pub fn weather(&self) -> Weather {
        match self {
            Self::Host(server) => server.simulation().weather(),
            Self::Guest(replica) => {
                let (tick, rain) = replica.clock();
                Weather { seed: replica.seed(), tick, rain }
            }
        }
    }

    #[inline]
    pub fn edit(&mut self, edit: &Edit, author: PeerId) -> Result<(), WorldEditError> {
        match self {
            Self::Host(server) => Ok(server.edit(edit, author)?),
            Self::Guest(replica) => Ok(replica.edit(edit)?),
        }
    }

    pub fn add_block_type(&mut self, block_type: BlockType) -> Result<(), TableError> {
        match self {
            Self::Host(server) => server.add_block_type(block_type),
            Self::Guest(replica) => replica.add_block_type(block_type),
        }
    }

    pub fn want(&mut self, areas: &[Area]) {
        match self {
            Self::Host(server) => server.want(areas),
            Self::Guest(replica) => replica.want(areas),
        }
    }

    pub fn trade_tiles(&mut self, withdrawn: &[TilePos], asked: &[TilePos], now: Duration) {
        match self {
            Self::Host(server) => {
                server.drop_tiles(withdrawn);
                server.want_tiles(asked, now);
            }
            Self::Guest(replica) => {
                if !withdrawn.is_empty() {
                    replica.drop_tiles(withdrawn);
                }
                if !asked.is_empty() {
                    replica.want_tiles(asked);
                }
            }
        }
    }

    pub fn poll_tile(&mut self) -> Option<TileNews> {
        match self {
            Self::Host(server) => server.poll_tile(),
            Self::Guest(replica) => replica.poll_tile(),
        }
    }

    pub fn report_move(&mut self, moved: Move, is_due: bool) {
        match self {
            Self::Host(server) if is_due => server.report_move(moved),
            Self::Host(_) => {}
            Self::Guest(replica) => replica.report_move(moved, is_due),
        }
    }

    pub fn send_packet(&mut self, packet: Packet, is_reliable: bool) {
        match self {
            Self::Host(server) => server.send_packet(packet, is_reliable),
            Self::Guest(replica) => replica.send_packet(packet, is_reliable),
        }
    }

    /// `None` on a host, which is always in step with itself.
    pub fn sync(&mut self) -> Option<RequestId> {
        match self {
            Self::Host(_) => None,
            Self::Guest(replica) => Some(replica.sync()),
        }
    }

    pub fn has_synced(&self, request: RequestId) -> bool {
        match self {
            Self::Host(_) => true,
            Self::Guest(replica) => replica.has_synced(request),
        }
    }

    pub fn step(&mut self, now: Duration, link_backlog: impl Fn(PeerId) -> usize) -> Changes {
        match self {
            Self::Host(server) => server.step(now, link_backlog),
            Self::Guest(replica) => replica.step(now, link_backlog(HOST)),
        }
    }

    pub fn poll_notice(&mut self) -> Option<Notice> {
        match self {
            Self::Host(server) => server.poll_notice(),
            Self::Guest(replica) => replica.poll_notice(),
        }
    }
}
