//! When each mesh is culled again.
//!
//! To list too much is never wrong. So lists are made for where the eyes are about to be, and a share of the meshes is
//! reviewed in each frame. Only a leap has them all reviewed at once.

use glam::DVec3;
use loam_client::SightChanges;
use loam_map::{Cell, CellBox};

use super::culling::{Culling, Scene};
use super::grouping::MeshPosition;

const SHARES: usize = SightChanges::GRACE;
/// An eye that goes further than this in a frame has leapt, which says nothing of where it is heading.
const MAX_STEP: f64 = 8.0;
/// The most cells that are allowed for a swerve.
const MAX_SWERVE: f64 = 12.0;

/// How each share of the meshes was last looked at.
#[derive(Default)]
pub struct Review {
    shares: [Share; SHARES],
    turn: usize,
    eye: Option<DVec3>,
}

#[derive(Default)]
struct Share {
    culling: Culling,
    has_old_sights: bool,
    is_due: bool,
}

impl Review {
    /// Decides which shares are due in this frame, and returns whether any is.
    pub fn advance(&mut self, scene: &Scene, sights: &SightChanges) -> bool {
        let eye = scene.cameras.first().map(|camera| camera.eye);
        let before = std::mem::replace(&mut self.eye, eye);
        let step =
            eye.zip(before).map(|(eye, before)| eye - before).filter(|it| it.length() <= MAX_STEP);
        let lead = step.unwrap_or_default() * (SHARES + 1) as f64;
        // What moves fast may swerve fast.
        let swerve = (2.0 * lead.with_y(0.0).length()).min(MAX_SWERVE) as u16;
        let wanted = scene.culling(CellBox::new(Cell::ZERO, lead.round().as_ivec3()).grown(swerve));
        self.turn = (self.turn + 1) % SHARES;
        for (index, share) in self.shares.iter_mut().enumerate() {
            share.has_old_sights |= sights.are_renewed;
            share.is_due = sights.are_all
                || !share.culling.serves(scene, &wanted)
                || (index == self.turn && (share.has_old_sights || share.culling != wanted));
            if share.is_due {
                (share.culling, share.has_old_sights) = (wanted.clone(), false);
            }
        }
        self.shares.iter().any(|share| share.is_due)
    }

    pub fn is_due(&self, position: impl MeshPosition) -> bool {
        self.share_of(position).is_due
    }

    pub fn culling_of(&self, position: impl MeshPosition) -> &Culling {
        &self.share_of(position).culling
    }

    /// The meshes of a batch are in one share, so that it is listed once.
    fn share_of(&self, position: impl MeshPosition) -> &Share {
        let [x, z] = position.square().map(|it| it >> 1);
        &self.shares[(x + 2 * z).rem_euclid(SHARES as i32) as usize]
    }
}
