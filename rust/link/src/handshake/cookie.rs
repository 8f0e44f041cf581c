//! Telling, with no memory, whether an address can receive.
//!
//! Anyone can send from a forged address, but only its owner sees the cookie sent back to it.

use std::net::SocketAddr;
use std::time::Instant;

use blake2::Blake2sMac;
use blake2::digest::consts::U16;
use blake2::digest::{KeyInit, Mac};

use crate::datagram::{AttemptId, Cookie};
use crate::keys::random_bytes;

/// A cookie is good for the period in which it was made, and the next.
const PERIOD_SECONDS: u64 = 5;

pub struct Cookies {
    keyed: Blake2sMac<U16>,
    epoch: Instant,
}

impl Cookies {
    pub fn new(now: Instant) -> Self {
        Self { keyed: Blake2sMac::new(&random_bytes::<32>().into()), epoch: now }
    }

    pub fn issue(&self, now: Instant, address: SocketAddr, attempt: AttemptId) -> Cookie {
        self.mac(self.period(now), address, attempt).finalize().into_bytes().into()
    }

    pub fn verify(
        &self,
        now: Instant,
        address: SocketAddr,
        attempt: AttemptId,
        cookie: Cookie,
    ) -> bool {
        let current = self.period(now);
        (current.saturating_sub(1)..=current)
            .any(|period| self.mac(period, address, attempt).verify_slice(&cookie).is_ok())
    }

    fn period(&self, now: Instant) -> u64 {
        (now - self.epoch).as_secs() / PERIOD_SECONDS
    }

    fn mac(&self, period: u64, address: SocketAddr, attempt: AttemptId) -> Blake2sMac<U16> {
        let ip = match address {
            SocketAddr::V4(address) => address.ip().to_ipv6_mapped(),
            SocketAddr::V6(address) => *address.ip(),
        };
        self.keyed
            .clone()
            .chain_update(period.to_be_bytes())
            .chain_update(ip.octets())
            .chain_update(address.port().to_be_bytes())
            .chain_update(attempt)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_cookie_is_good_for_one_address_and_attempt_for_a_while() {
        let now = Instant::now();
        let cookies = Cookies::new(now);
        let address = SocketAddr::from(([127, 0, 0, 1], 1));
        let cookie = cookies.issue(now, address, [1; 8]);

        assert!(cookies.verify(now + Duration::from_secs(5), address, [1; 8], cookie));
        assert!(!cookies.verify(now + Duration::from_secs(10), address, [1; 8], cookie));
        assert!(!cookies.verify(now, address, [2; 8], cookie));
        assert!(!cookies.verify(now, ([127, 0, 0, 1], 2).into(), [1; 8], cookie));
        assert!(!cookies.verify(now, ([127, 0, 0, 2], 1).into(), [1; 8], cookie));
    }
}
