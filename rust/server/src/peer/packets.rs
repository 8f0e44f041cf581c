//! The games' own packets: the host's, and those that guests send it or one another.

use loam_protocol::{Delivery, HOST, Multicast, Notice, Packet, PeerId, Route};

use super::intake::{MALFORMED, ProtocolBreach, TOO_EARLY};
use super::member::{Peer, Standing};
use super::roster::Peers;

impl Peers {
    /// Sends one of the game's own packets. They are all that goes to a guest who is authenticating,
    /// which hears only the main stream.
    pub fn send_packet(&mut self, packet: Packet) {
        if let Some(Peer { standing, connection: Some(connection), .. }) = self.guest(packet.peer)
            && !matches!(standing, Standing::Challenged | Standing::Welcomed)
        {
            let delivery =
                if *standing == Standing::Joined { packet.delivery } else { Delivery::default() };
            connection.send_packet(Packet { peer: HOST, delivery, ..packet });
        }
    }

    pub(super) fn receive_side_packet(
        &mut self,
        sender: PeerId,
        packet: Multicast,
    ) -> Result<(), ProtocolBreach> {
        let Some(guest) = self.guest(sender) else { return Ok(()) };
        check_route(&packet, Route::Side)?;
        if !guest.has_joined() {
            return Err(TOO_EARLY);
        }
        guest.requests.side_packets.push(packet)?;
        self.asking.insert(sender);
        Ok(())
    }

    /// Passes on the packets of a guest's side streams whose turn has come.
    pub(super) fn pass_on_side_packets(&mut self, sender: PeerId) {
        let rate = self.rules.max_packet_rate;
        while let Some(packet) =
            self.guest(sender).and_then(|it| it.requests.side_packets.pop(rate))
        {
            self.pass_on(sender, &packet);
        }
    }

    /// Gives each recipient its copy.
    pub(super) fn pass_on(&mut self, sender: PeerId, packet: &Multicast) {
        let is_in = |peer| self.all.get(&peer).is_some_and(Peer::has_joined);
        let is_reached =
            |peer| peer == HOST || (self.rules.relays_packets && peer != sender && is_in(peer));
        for mut copy in Vec::from_iter(packet.copies(is_reached)) {
            let recipient = std::mem::replace(&mut copy.peer, sender);
            if recipient == HOST {
                self.tell(Notice::Packet(copy));
            } else if let Some(to) = self.guest(recipient).and_then(|it| it.connection.as_mut()) {
                to.send_packet(copy);
            }
        }
    }
}

/// Refuses a packet that did not come as it says, and so would be charged as one kind and passed on
/// as another.
pub(super) fn check_route(packet: &Multicast, route: Route) -> Result<(), ProtocolBreach> {
    if packet.delivery.route() == route { Ok(()) } else { Err(MALFORMED) }
}
