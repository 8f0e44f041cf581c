//! The corners that stairs make where they meet at a right angle.

use serde::{Deserialize, Serialize};

use crate::{Block, BlockTable, Face};

/// The corner that a block makes with its neighbours. Before it is turned, it rises towards +Z, and left is -X.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Corner {
    /// It is straight.
    #[default]
    None,
    /// It also rises towards the left.
    InnerLeft,
    /// It also rises towards the right.
    InnerRight,
    /// Only its left is high.
    OuterLeft,
    /// Only its right is high.
    OuterRight,
}

impl Corner {
    /// Each corner, with what games call it.
    pub const NAMES: [(&str, Self); 5] = [
        ("none", Self::None),
        ("inner_left", Self::InnerLeft),
        ("inner_right", Self::InnerRight),
        ("outer_left", Self::OuterLeft),
        ("outer_right", Self::OuterRight),
    ];

    /// The corner of `block`, where `neighbor` gives the block towards each face.
    pub(crate) fn of(
        block: Block,
        table: &BlockTable,
        mut neighbor: impl FnMut(Face) -> Option<Block>,
    ) -> Self {
        let turn = block.orientation();
        // The side of `block` towards which the stairs on its `side` rise, if they are the same way up.
        let mut rise = |side: Face| {
            let other = neighbor(turn.turn_face(side)).filter(|&it| table[it].makes_corners())?;
            let [up, back] = [Face::Top, Face::Back].map(|it| other.orientation().turn_face(it));
            let rise = Face::SIDES.into_iter().find(|&it| turn.turn_face(it) == back);
            rise.filter(|_| up == turn.turn_face(Face::Top))
        };
        // A corner never breaks a straight run.
        let runs_on = [Face::Left, Face::Right].map(|side| rise(side) == Some(Face::Back));
        match (rise(Face::Back), rise(Face::Front), runs_on) {
            (Some(Face::Left), _, [_, false]) => Self::OuterLeft,
            (Some(Face::Right), _, [false, _]) => Self::OuterRight,
            (_, Some(Face::Left), [false, _]) => Self::InnerLeft,
            (_, Some(Face::Right), [_, false]) => Self::InnerRight,
            _ => Self::None,
        }
    }
}
