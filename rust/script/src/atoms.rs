//! The values that Luau has no exact type for: vectors of 64-bit floats, large integers and the rest.
//!
//! Each is light userdata that holds its number in a list, which lasts for one call. Equal values
//! share a number. So they are equal to `==` and as keys, and tables order them alike in every run.

use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::sync::Arc;

use glam::DVec3;
use mlua::{AppDataRefMut, Error, FromLua, IntoLua, LightUserData, Lua, Value as LuaValue};
use rustc_hash::FxHashMap;

/// The most atoms in one call.
const MAX_ATOMS: usize = 1 << 20;
/// `vector.zero` and `vector.one`, which keep their numbers.
const BUILT_IN: [DVec3; 2] = [DVec3::ZERO, DVec3::ONE];
/// A number holds each integer up to this.
const MAX_EXACT_INTEGER: u64 = 1 << 53;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Atom {
    /// A vector, as the bits of its coordinates.
    Vector([u64; 3]),
    Integer(i64),
    /// The bytes of a value that is only passed on.
    Opaque(Arc<[u8]>),
}

/// An atom, with whether it first came as a `Vector3i`, once it has come at all.
type Listed = (Atom, Option<bool>);

/// The atoms that a script's top level has made.
#[derive(Clone)]
pub(crate) struct Constants(Rc<[Listed]>);

struct Atoms {
    list: Vec<Listed>,
    /// Each atom's place in the list, but for the first few, which every script has.
    numbers: FxHashMap<Atom, usize>,
    /// What the list begins with.
    constants: Constants,
}

impl Default for Constants {
    fn default() -> Self {
        Self(BUILT_IN.map(|it| (Atom::vector(it), None)).into())
    }
}

pub(crate) fn install(lua: &Lua) {
    let constants = Constants::default();
    lua.set_app_data(Atoms {
        list: constants.0.to_vec(),
        numbers: FxHashMap::default(),
        constants,
    });
}

/// All the atoms that there are, to keep as a top level's constants.
pub(crate) fn constants(lua: &Lua) -> Constants {
    Constants(atoms(lua).list[..].into())
}

/// Forgets all but `kept`. For between calls, when no script holds any other.
pub(crate) fn reset(lua: &Lua, kept: &Constants) {
    const FEW: usize = 256;
    let Atoms { list, numbers, constants } = &mut *atoms(lua);
    if Rc::ptr_eq(&constants.0, &kept.0) && list.len() < kept.0.len() + FEW {
        list.drain(kept.0.len()..).for_each(|(atom, _)| _ = numbers.remove(&atom));
        list[..BUILT_IN.len()].clone_from_slice(&kept.0[..BUILT_IN.len()]);
    } else {
        (*list, *constants) = (kept.0.to_vec(), kept.clone());
        *numbers = list.iter().map(|it| it.0.clone()).zip(0..).skip(BUILT_IN.len()).collect();
    }
}

impl Atom {
    pub fn vector(vector: DVec3) -> Self {
        // Adding 0 makes -0 the same as 0.
        Self::Vector((vector + 0.0).to_array().map(f64::to_bits))
    }

    /// The atom for an integer, or `None` if a number holds it exactly.
    pub fn integer(integer: i64) -> Option<Self> {
        (integer.unsigned_abs() > MAX_EXACT_INTEGER).then_some(Self::Integer(integer))
    }

    /// The atom that `value` is, and whether it came as a `Vector3i`.
    pub fn of(value: &LuaValue, lua: &Lua) -> Option<(Self, bool)> {
        let number = value.as_light_userdata()?.0.addr().checked_sub(1)?;
        atoms(lua).list.get(number).map(|(atom, is_cell)| (atom.clone(), *is_cell == Some(true)))
    }

    pub fn as_vector(&self) -> Option<DVec3> {
        if let Self::Vector(bits) = self { Some(bits.map(f64::from_bits).into()) } else { None }
    }

    /// What `typeof` says.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Vector(_) => "vector",
            Self::Integer(_) => "integer",
            Self::Opaque(_) => "userdata",
        }
    }

    /// Gives the atom to the script. If it `is_cell`, it goes back as a `Vector3i`.
    pub fn intern(self, lua: &Lua, is_cell: bool) -> mlua::Result<LuaValue> {
        let Atoms { list, numbers, .. } = &mut *atoms(lua);
        let number = match list[..BUILT_IN.len()].iter().position(|(atom, _)| *atom == self) {
            Some(number) => number,
            None => match numbers.entry(self) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(_) if list.len() >= MAX_ATOMS => {
                    return Err(Error::runtime(format!("it makes over {MAX_ATOMS} vectors")));
                }
                Entry::Vacant(entry) => {
                    list.push((entry.key().clone(), None));
                    *entry.insert(list.len() - 1)
                }
            },
        };
        list[number].1.get_or_insert(is_cell);
        Ok(LuaValue::LightUserData(LightUserData(std::ptr::without_provenance_mut(number + 1))))
    }
}

impl IntoLua for Atom {
    fn into_lua(self, lua: &Lua) -> mlua::Result<LuaValue> {
        self.intern(lua, false)
    }
}

impl FromLua for Atom {
    fn from_lua(value: LuaValue, lua: &Lua) -> mlua::Result<Self> {
        let mismatch = || Error::runtime(format!("a {} is no vector", type_name(&value, lua)));
        Self::of(&value, lua).map(|(atom, _)| atom).ok_or_else(mismatch)
    }
}

/// The name that `typeof` has for the type of `value`, for errors.
pub(crate) fn type_name(value: &LuaValue, lua: &Lua) -> &'static str {
    match Atom::of(value, lua) {
        Some((atom, _)) => atom.type_name(),
        None if value.is_integer() => "number",
        None => value.type_name(),
    }
}

fn atoms(lua: &Lua) -> AppDataRefMut<'_, Atoms> {
    lua.app_data_mut().expect("a sandbox has them from the start")
}
