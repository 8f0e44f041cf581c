//! What an editing method returns.
//!
//! `edited` and `block_data_dropped` must fire before the call is over, but not while the world is
//! borrowed, since a handler may free it.
//! The same goes for an error, which a script's `Logger` may hear. A method that took its
//! node and not `self` could end the borrow itself, but `set_block` is then much slower. So both ride
//! on the return value, which gdext drops after it has let go of the world.

use godot::global::Error;
use godot::meta::conv::ByValue;
use godot::meta::shape::GodotShape;
use godot::prelude::*;
use loam_protocol::EditRecord;

use super::LoamWorld;
use crate::failure::Failure;

/// The outcome of an edit, which to a script is an `Error`. It must not be dropped while its world is borrowed.
pub struct Receipt {
    code: Error,
    untold: Option<Box<Untold>>,
}

enum Untold {
    Edited(Gd<LoamWorld>, Option<EditRecord>),
    Failed(Failure, &'static str),
}

impl Receipt {
    /// A success. `world` is to tell of any `record`, and of the data that the edit has dropped.
    pub fn edited(world: Gd<LoamWorld>, record: Option<EditRecord>) -> Self {
        Self { code: Error::OK, untold: Some(Box::new(Untold::Edited(world, record))) }
    }

    /// A failure that is to be logged as the fault of the method `call`.
    pub fn failed(failure: Failure, call: &'static str) -> Self {
        Self { code: failure.code, untold: Some(Box::new(Untold::Failed(failure, call))) }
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
        match self.untold.as_deref() {
            Some(Untold::Edited(world, record)) => {
                if let Some(record) = record {
                    LoamWorld::tell_accepted(world, record);
                }
                LoamWorld::tell_own_drops(world);
            }
            Some(Untold::Failed(failure, call)) => _ = failure.log(call),
            None => {}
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
