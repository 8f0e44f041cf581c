//! The 24 ways to turn a block.

use glam::{IVec3, Mat3, Vec3};
use serde::{Deserialize, Serialize};

use crate::Face;

/// A rotation that maps the grid onto itself, numbered as Godot's `GridMap` numbers them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "u8")]
pub struct Orientation(u8);

impl Orientation {
    /// How many orientations there are.
    pub const COUNT: u8 = 24;
    /// Not turned.
    pub const UPRIGHT: Self = Self(0);
    /// Upright, and turned about Y by 0, 1, 2 and 3 quarters.
    pub const YAWS: [Self; 4] = [Self(0), Self(16), Self(10), Self(22)];

    /// The orientation numbered `index`. `None` unless that is 0 to 23.
    #[inline]
    pub fn new(index: i64) -> Option<Self> {
        u8::try_from(index).ok().filter(|&index| index < Self::COUNT).map(Self)
    }

    /// All orientations, in order.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT).map(Self)
    }

    /// The orientation closest to the rotation `matrix`.
    pub fn nearest(matrix: Mat3) -> Self {
        let agreement = |orientation: &Self| {
            let product = orientation.matrix().transpose() * matrix;
            product.x_axis.x + product.y_axis.y + product.z_axis.z
        };
        // The first of equals wins, so that a matrix with no direction gives the upright one.
        Self::all().min_by(|a, b| agreement(b).total_cmp(&agreement(a))).unwrap_or_default()
    }

    /// The orientation's number, 0 to 23.
    #[inline]
    pub fn index(self) -> u8 {
        self.0
    }

    /// The rotation as a matrix.
    pub fn matrix(self) -> Mat3 {
        let [x, y, z] = self.rows().map(|row| row.as_vec3());
        Mat3::from_cols(x, y, z).transpose()
    }

    /// Turns a step between cells.
    pub fn turn(self, step: IVec3) -> IVec3 {
        IVec3::from_array(self.rows().map(|row| row.dot(step)))
    }

    /// Turns a point of the unit cell about the cell's centre.
    pub fn turn_point(self, point: Vec3) -> Vec3 {
        self.matrix() * (point - 0.5) + 0.5
    }

    /// Where `face` ends up.
    pub fn turn_face(self, face: Face) -> Face {
        Face::from_normal(self.turn(face.normal())).expect("a rotation keeps a unit step one")
    }

    /// The orientation that results from turning by `self` and then by `next`.
    pub fn then(self, next: Self) -> Self {
        let axes = |turn: &dyn Fn(IVec3) -> IVec3| [turn(IVec3::X), turn(IVec3::Y)];
        let both = axes(&|step| next.turn(self.turn(step)));
        Self::all()
            .find(|candidate| axes(&|step| candidate.turn(step)) == both)
            .expect("two rotations of the grid make a third")
    }

    /// The rows of the rotation's matrix. `GridMap` counts six tilts, each followed by up to three
    /// quarter turns about Z.
    fn rows(self) -> [IVec3; 3] {
        const TILTS: [[IVec3; 3]; 6] = [
            [IVec3::X, IVec3::Y, IVec3::Z],
            [IVec3::X, IVec3::NEG_Z, IVec3::Y],
            [IVec3::X, IVec3::NEG_Y, IVec3::NEG_Z],
            [IVec3::X, IVec3::Z, IVec3::NEG_Y],
            [IVec3::Z, IVec3::Y, IVec3::NEG_X],
            [IVec3::Z, IVec3::NEG_Y, IVec3::X],
        ];
        (0..self.0 % 4).fold(TILTS[usize::from(self.0 / 4)], |[x, y, z], _| [-y, x, z])
    }
}

impl TryFrom<u8> for Orientation {
    type Error = &'static str;

    fn try_from(index: u8) -> Result<Self, Self::Error> {
        Self::new(index.into()).ok_or("an orientation is 0 to 23")
    }
}
