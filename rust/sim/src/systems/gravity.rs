//! Blocks that fall, and blocks that drop without their support.

use loam_map::{Block, Cell, CellBox, Face, LocalCell, Mask, Support};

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
            let drops = !is_held(cell, block, work);
            if drops {
                work.set(cell, Block::AIR);
                work.tell(Event::Dropped(cell, block));
            }
            drops
        };
        vacated.set(LocalCell::of(cell), has_gone);
    }
}

/// Whether the block at `cell` has its support. A cell that is not active counts as holding it.
fn is_held(cell: Cell, block: Block, work: &mut Workspace) -> bool {
    let traits = work.traits;
    let foot = work.get(cell + block.orientation().turn_face(Face::Bottom).normal());
    let is_firm = |there: Option<Block>| there.is_none_or(|it| traits[it].is_solid);
    is_firm(foot)
        || match traits[block].support {
            Support::None => true,
            Support::Below => foot.is_some_and(|it| traits[it].type_id == traits[block].type_id),
            Support::BelowOrBeside => (Face::SIDES.into_iter().chain([Face::Bottom]))
                .any(|it| is_firm(work.get(cell + it.normal()))),
        }
}
