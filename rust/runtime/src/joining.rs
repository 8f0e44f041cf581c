//! A guest on its way into a world.

use std::sync::Arc;

use loam_client::Handshake;
use loam_jobs::Pool;
use loam_link::{Event as LinkEvent, Transport};
use loam_map::BlockTable;
use loam_protocol::HOST;

use crate::{Parting, World};

/// Connects and agrees on the world, and then becomes a [`World`].
pub struct Joining {
    link: Box<dyn Transport>,
    name: String,
    library: Option<Arc<BlockTable>>,
    pool: Pool,
    handshake: Option<Handshake>,
}

/// How far a [`Joining`] has got.
pub enum JoinProgress {
    /// Step it again later.
    Waiting(Box<Joining>),
    /// The guest is in.
    Joined(Box<World>),
    /// It will not get in.
    Failed(Parting),
}

impl Joining {
    /// Joins over `link` as the player `name`, knowing the block types in `library`. With none, it
    /// takes the host's, as a program with no game must.
    pub fn new(
        link: Box<dyn Transport>,
        name: String,
        library: Option<BlockTable>,
        pool: Pool,
    ) -> Box<Self> {
        Box::new(Self { link, name, library: library.map(Arc::new), pool, handshake: None })
    }

    /// Deals with what has arrived.
    pub fn step(mut self: Box<Self>) -> JoinProgress {
        while let Some(event) = self.link.poll() {
            match (event, &mut self.handshake) {
                (LinkEvent::Connected { own_id, key, .. }, handshake) => {
                    let (name, library) = (self.name.clone(), self.library.clone());
                    *handshake = Some(Handshake::new(own_id, name, key.to_bytes(), library));
                }
                (LinkEvent::Disconnected { cause, .. }, _) => {
                    return JoinProgress::Failed(Parting::Link(cause));
                }
                (LinkEvent::Message { bytes, .. }, Some(handshake)) => {
                    match handshake.handle_message(&bytes) {
                        Ok(Some(reply)) => self.link.send(HOST, &reply),
                        Ok(None) => {}
                        Err(error) => return JoinProgress::Failed(Parting::Protocol(error)),
                    }
                    if let Some(replica) = handshake.take_replica() {
                        return JoinProgress::Joined(Box::new(World::guest(
                            replica, self.link, self.pool,
                        )));
                    }
                }
                // Poses can overtake the admission.
                (LinkEvent::Message { .. } | LinkEvent::Unreliable { .. }, _) => {}
            }
        }
        self.link.flush();
        JoinProgress::Waiting(self)
    }
}
