//! What an editing method returns.
//!
//! `edited` must fire before the call is over, but not while the world is borrowed, since a handler
//! may free it. A method that took its node and not `self` could drop the borrow itself, but that makes
//! `set_block` a third slower. So the signal rides on the return value, which gdext drops after it has
//! let go of the world.

use godot::global::Error;
use godot::meta::conv::ByValue;
use godot::meta::shape::GodotShape;
use godot::prelude::*;
use loam_protocol::EditRecord;

use super::LoamWorld;

/// To a script it is an `Error`.
pub struct Receipt {
    code: Error,
    untold: Option<Box<(Gd<LoamWorld>, EditRecord)>>,
}

impl Receipt {
    /// For an edit that `world` is to tell of.
    pub fn telling(world: Gd<LoamWorld>, record: EditRecord) -> Self {
        Self { code: Error::OK, untold: Some(Box::new((world, record))) }
    }
}

impl From<Error> for Receipt {
    #[inline]
    fn from(code: Error) -> Self {
        Self { code, untold: None }
    }
}

impl Drop for Receipt {
    #[inline]
    fn drop(&mut self) {
        if let Some((world, record)) = self.untold.as_deref() {
            LoamWorld::tell_edit(world, &"edited".into(), record);
        }
    }
}

impl GodotConvert for Receipt {
    type Via = <Error as GodotConvert>::Via;

    fn godot_shape() -> GodotShape {
        Error::godot_shape()
    }
}

impl ToGodot for Receipt {
    type Pass = ByValue;

    #[inline]
    fn to_godot(&self) -> Self::Via {
        self.code.to_godot()
    }
}
