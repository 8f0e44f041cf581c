//! Blocks that fall, and blocks that drop without their support.

use loam_map::{Cell, CellBox, LocalCell, Mask, Support};

use crate::event::Event;
use crate::moves::MoveKind;
use crate::workspace::Workspace;

/// Drops what is loose among the job's own `cells`. It goes from the bottom up, so that a stack
/// falls as one.
pub fn settle(cells: CellBox, work: &mut Workspace) {
    let traits = work.traits;
    let mut loose =
        work.chunk.mask_where(|it| traits[it].falls || traits[it].support != Support::None);
    // A block that falls frees the one above it.
    loose &= &Mask::of_box(work.position, cells.hull(CellBox::of(cells.max().with_y(i32::MAX))));
    let mut vacated = Mask::EMPTY;
    for cell in loose.cells_in(work.position) {
        let is_freed = work.owns(cell - Cell::Y) && vacated.get(LocalCell::of(cell - Cell::Y));
        let Some(block) = work.get(cell).filter(|_| is_freed || cells.contains(cell)) else {
            continue;
        };
        let has_gone = if traits[block].falls {
            work.try_move(cell, cell - Cell::Y, MoveKind::Fall)
        } else {
            // A cell that is not active counts as holding it.
            let drops =
                !work.snapshot.map.table().is_held(block, |face| work.get(cell + face.normal()));
            if drops {
                work.set(cell, traits.holders.fluid_in(block));
                work.tell(Event::Dropped(cell, block));
            }
            drops
        };
        vacated.set(LocalCell::of(cell), has_gone);
    }
}
