//! A guest on its way into a game.

use std::sync::Arc;

use loam_client::Handshake;
use loam_jobs::Pool;
use loam_link::{Cause, Event as LinkEvent, MAIN_STREAM, Transport};
use loam_map::BlockTable;
use loam_protocol::{Delivery, HOST, Message, Packet, PeerId, ToHost};

use crate::{Game, Parting};

/// Connects and agrees on the blocks, and then becomes a [`Game`].
pub struct Joining {
    link: Box<dyn Transport>,
    name: String,
    library: Option<Arc<BlockTable>>,
    pool: Pool,
    handshake: Option<Handshake>,
    has_given_up: bool,
    ticket: Vec<u8>,
}

/// How far a [`Joining`] has got.
pub enum JoinProgress {
    /// The guest is not in yet: step this again later.
    Waiting(Box<Joining>),
    /// The guest is in. The packets are those of the host's game that were not yet polled.
    Joined(Box<Game>, Vec<Packet>),
    /// The guest will not get in.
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
        Box::new(Self {
            link,
            name,
            library: library.map(Arc::new),
            pool,
            handshake: None,
            has_given_up: false,
            ticket: Vec::new(),
        })
    }

    /// The same, showing the ticket that another server has given this guest.
    pub fn with_ticket(mut self: Box<Self>, ticket: Vec<u8>) -> Box<Self> {
        self.ticket = ticket;
        self
    }

    /// This guest's number, once the host's game has begun to decide whether to let it in.
    pub fn authenticating_as(&self) -> Option<PeerId> {
        self.handshake.as_ref()?.authenticating_as()
    }

    /// Sends the host's game a packet while that decides. Until then only the main stream is heard.
    pub fn send_packet(&mut self, packet: Packet) {
        let packet = Packet { delivery: Delivery::default(), ..packet };
        self.link.send(HOST, &ToHost::Packet(packet.into()).encode());
    }

    /// The next packet that the host's game has sent while it decides.
    pub fn poll_packet(&mut self) -> Option<Packet> {
        self.handshake.as_mut()?.poll_packet()
    }

    /// Has the next step fail, since this game will not wait any longer to be let in.
    pub fn give_up(&mut self) {
        self.has_given_up = true;
    }

    /// Deals with what has arrived.
    pub fn step(mut self: Box<Self>) -> JoinProgress {
        if self.has_given_up {
            return JoinProgress::Failed(Parting::Unauthorized(
                "The host did not let you in.".into(),
            ));
        }
        while let Some(event) = self.link.poll() {
            match (event, &mut self.handshake) {
                (LinkEvent::Connected { own_id, key, .. }, handshake) => {
                    let (name, library) = (self.name.clone(), self.library.clone());
                    *handshake = Some(Handshake::new(own_id, name, key.to_bytes(), library));
                }
                (LinkEvent::Disconnected { cause: Cause::Closed(reason), .. }, Some(handshake))
                    if handshake.authenticating_as().is_some() =>
                {
                    return JoinProgress::Failed(Parting::Unauthorized(reason));
                }
                (LinkEvent::Disconnected { cause, .. }, _) => {
                    return JoinProgress::Failed(Parting::Link(cause));
                }
                (LinkEvent::Message { stream: MAIN_STREAM, bytes, .. }, Some(handshake)) => {
                    match handshake.handle_message(&bytes) {
                        Ok(Some(reply)) => {
                            for part in ToHost::ticket_parts(&self.ticket) {
                                self.link.send(HOST, &part.encode());
                            }
                            self.link.send(HOST, &reply);
                        }
                        Ok(None) => {}
                        Err(error) => return JoinProgress::Failed(Parting::Protocol(error)),
                    }
                    if let Some(transfer) = handshake.take_transfer() {
                        return JoinProgress::Failed(Parting::Transferred(transfer));
                    }
                    if let Some(guest) = handshake.take_guest() {
                        let packets = std::iter::from_fn(|| handshake.poll_packet()).collect();
                        let game = Game::joined(guest, self.link, self.pool);
                        return JoinProgress::Joined(Box::new(game), packets);
                    }
                }
                (LinkEvent::Message { bytes, .. }, Some(handshake)) => {
                    if let Err(error) = handshake.handle_side_message(&bytes) {
                        return JoinProgress::Failed(Parting::Protocol(error.into()));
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
