//! What another game's block is, in terms that any library can be searched by.

use loam_map::{Face, Orientation};

/// The form of a block, or what sets a cube apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A blank cell, which leaves the world alone where its volume is put down.
    Blank,
    /// Air, and what is too slight to stand in for, such as a button.
    Nothing,
    #[default]
    Cube,
    /// A cube with a front, such as a furnace.
    Machine,
    Log,
    Leaves,
    Glass,
    Lamp,
    Fluid,
    Plant,
    Crop,
    Slab,
    Stairs,
    Fence,
    Gate,
    Wall,
    Pane,
    Door,
    Trapdoor,
    Ladder,
    Torch,
    Bed,
    Chest,
}

#[derive(Clone, Debug, Default)]
pub struct Description {
    pub kind: Kind,
    /// The starter block that stands for it. It is empty if colour has to decide.
    pub starter: &'static str,
    /// Whether `starter` is the block's counterpart, and not only the best there is.
    pub is_match: bool,
    pub color: [u8; 3],
    /// How a starter block of its kind must be turned to look like it.
    pub orientation: Orientation,
    /// A bool state that is true of it.
    pub state: Option<&'static str>,
    /// How full a fluid is, or how ripe a crop, up to 1.
    pub fullness: Option<f32>,
    /// Which of a door's or a bed's two cells it is, if the game keeps both.
    pub piece: Option<usize>,
    pub is_wet: bool,
    /// Whether it is two slabs, so that a type of its own name would be only half of it.
    pub is_double: bool,
}

impl Kind {
    pub fn is_cube(self) -> bool {
        use Kind::*;
        matches!(self, Cube | Machine | Log | Leaves | Glass | Lamp)
    }

    /// What to look for in a library, the best first. With none of these, the block is left out.
    pub fn stand_ins(self) -> Vec<Self> {
        use Kind::*;
        let others: &[Self] = match self {
            Machine | Log | Leaves | Glass | Lamp | Slab | Stairs | Chest => &[Cube],
            Fence => &[Wall, Cube],
            Wall => &[Fence, Cube],
            Pane => &[Glass, Fence],
            Crop => &[Plant],
            Bed => &[Slab],
            _ => &[],
        };
        [&[self], others].concat()
    }
}

impl Description {
    /// A block of that `kind`, made of the cube that this describes.
    pub fn shaped(self, kind: Kind) -> Self {
        let starter = match (kind, self.starter) {
            (Kind::Slab, "planks") => "wood_slab",
            (Kind::Stairs, "planks") => "wood_stairs",
            (Kind::Fence, "planks") => "fence",
            (Kind::Gate, "planks") => "gate",
            (Kind::Door, "planks") => "door",
            (Kind::Trapdoor, "planks") => "trapdoor",
            (Kind::Slab, "stone" | "cobblestone") => "stone_slab",
            (Kind::Stairs, "stone" | "cobblestone") => "stone_stairs",
            (Kind::Wall, "stone" | "cobblestone") => "wall",
            _ => "",
        };
        Self { kind, starter, ..self }
    }
}

/// The orientation that takes a block's top and its front to those faces. Where they are in line,
/// only the top counts.
pub fn orient(top: Face, front: Face) -> Orientation {
    let with_top = || Orientation::all().filter(move |it| it.turn_face(Face::Top) == top);
    let exact = with_top().find(|it| it.turn_face(Face::Front) == front);
    exact.or_else(|| with_top().next()).unwrap_or_default()
}

/// How a block is turned that lies along `top`, or clings to what is on the other side.
pub fn pointing(top: Face) -> Orientation {
    orient(top, if top.axis() == 1 { Face::Front } else { Face::Top })
}
