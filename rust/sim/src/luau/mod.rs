//! The game's own logic, in sandboxed interpreters.
//!
//! A script is loaded afresh for each job, so nothing that it keeps can depend on which thread ran
//! what. All that it does comes out as [`Effect`]s.

mod api;
mod handles;
mod interpreter;
mod minds;
mod rules;
mod scripts;
mod values;
mod world_script;
mod written;

use std::collections::BTreeMap;
use std::sync::Arc;

use loam_map::{BlockData, Cell, Edit, Random, Value};

pub(crate) use interpreter::Interpreter;
pub(crate) use minds::{Delivery, Minds};
pub(crate) use rules::{are_rules_due, run_rules};
pub(crate) use scripts::{Failure, Scripts};
pub(crate) use world_script::WaitingCalls;
use written::Written;

use crate::objects::Ration;
use crate::objects::turn::Deed;
use crate::scene::{Lights, Scene};

/// The world's data by name, as the bytes of [`Value`]s.
pub type WorldValues = BTreeMap<String, BlockData>;

pub(crate) enum Effect {
    Edit(Edit),
    Send(Cell, Arc<str>, Value),
    /// In this many seconds.
    Schedule(Cell, f64, Arc<str>),
    WorldData(String, Value),
    Object(Deed),
    Print(String),
    Failure(Failure),
}

/// All that the scripts of one job can reach.
pub(crate) struct Context {
    scene: Arc<Scene>,
    random: Random,
    lights: Lights,
    effects: Vec<Effect>,
    /// Only the world's own script has these.
    privileges: Option<Privileges>,
    own: Option<handles::Own>,
    ration: Ration,
}

/// It reads the world's data, and what it has itself written.
#[derive(Default)]
struct Privileges {
    values: WorldValues,
    written: Written,
}

impl Context {
    fn new(scene: Arc<Scene>, privileges: Option<Privileges>) -> Self {
        let random = scene.stage.random("script");
        Self {
            scene,
            random,
            lights: Lights::default(),
            effects: Vec::new(),
            privileges,
            own: None,
            ration: Ration::default(),
        }
    }
}
