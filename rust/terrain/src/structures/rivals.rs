//! Leaving out the copies that are in one another's way.

use std::ptr;

use super::{Placing, Site, StructureKind};
use crate::{GenerationError, Generator};

/// Whether `plan` meets that of a copy which comes first: one of a base, of an earlier structure, or of the same one
/// by lot. That may be left out in its turn, which does not count, so no verdict depends on another.
pub fn gives_way(
    kind: &StructureKind,
    site: &Site,
    plan: &[Placing],
    land: &dyn Generator,
) -> Result<bool, GenerationError> {
    let lot =
        |site: &Site| (kind.random.named("lot").at(site.plot[0], site.plot[1]).bits(), site.plot);
    for land in std::iter::successors(Some(land), |it| it.base()) {
        for rival in land.structures().into_iter().flat_map(|it| &it.kinds) {
            let is_same = ptr::eq(rival, kind);
            let sites = rival.sites(site.room).filter(|_| !(kind.may_overlap && rival.may_overlap));
            for other in sites.filter(|other| !is_same || lot(other) < lot(site)) {
                let meets = |&theirs: &Placing| {
                    plan.iter().any(|&own| kind.placed(own).collides_with(rival.placed(theirs)))
                };
                if rival.plan(&other, land)?.iter().any(meets) {
                    return Ok(true);
                }
            }
            if is_same {
                break;
            }
        }
    }
    Ok(false)
}
