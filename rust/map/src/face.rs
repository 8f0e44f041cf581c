//! The six sides of a cell.

use glam::IVec3;

/// A side of a cell, named by the way it looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Face {
    /// -X.
    Left,
    /// +X.
    Right,
    /// -Y.
    Bottom,
    /// +Y.
    Top,
    /// -Z, the way an unturned block faces.
    Front,
    /// +Z.
    Back,
}

impl Face {
    /// All six faces, in the order of their discriminants.
    pub const ALL: [Self; 6] =
        [Self::Left, Self::Right, Self::Bottom, Self::Top, Self::Front, Self::Back];

    /// The four upright faces, in turn round the cell.
    pub const SIDES: [Self; 4] = [Self::Left, Self::Front, Self::Right, Self::Back];

    /// The face across `axis` (0 to 2), on its positive side or its negative one.
    #[inline]
    pub const fn new(axis: usize, positive: bool) -> Self {
        Self::ALL[axis * 2 + positive as usize]
    }

    /// The face whose normal is `normal`, if it is a unit step along one axis.
    pub fn from_normal(normal: IVec3) -> Option<Self> {
        Self::ALL.into_iter().find(|face| face.normal() == normal)
    }

    /// The axis of the face's normal: 0 for X, 1 for Y, 2 for Z.
    #[inline]
    pub const fn axis(self) -> usize {
        self as usize / 2
    }

    /// Whether the face's normal points up its axis.
    #[inline]
    pub const fn is_positive(self) -> bool {
        self as usize % 2 == 1
    }

    /// The face on the other side.
    #[inline]
    pub const fn opposite(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// The step to the cell that the face touches.
    #[inline]
    pub const fn normal(self) -> IVec3 {
        [IVec3::NEG_X, IVec3::X, IVec3::NEG_Y, IVec3::Y, IVec3::NEG_Z, IVec3::Z][self as usize]
    }
}
