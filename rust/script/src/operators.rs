//! The operators and fields of vectors and of large integers.

use glam::DVec3;
use mlua::{Error, IntoLua, LightUserData, Lua, LuaString, Value as LuaValue};

use crate::atoms::{self, Atom};
use crate::vectors::Vector;

#[derive(Clone, Copy)]
enum Operand {
    Integer(i64),
    Float(f64),
    Vector(DVec3),
}

struct Operator {
    name: &'static str,
    float: fn(f64, f64) -> f64,
    /// The operator on integers. It gives `None` if the result is no integer, or too large for one.
    exact: fn(i64, i64) -> Option<i64>,
}

const OPERATORS: [Operator; 7] = [
    Operator { name: "add", float: |a, b| a + b, exact: i64::checked_add },
    Operator { name: "sub", float: |a, b| a - b, exact: i64::checked_sub },
    Operator { name: "mul", float: |a, b| a * b, exact: i64::checked_mul },
    Operator { name: "div", float: |a, b| a / b, exact: |_, _| None },
    Operator { name: "pow", float: f64::powf, exact: |_, _| None },
    Operator { name: "idiv", float: |a, b| (a / b).floor(), exact: floor_divide },
    Operator {
        name: "mod",
        float: |a, b| a - (a / b).floor() * b,
        exact: |a, b| Some(a.wrapping_sub(floor_divide(a, b)?.wrapping_mul(b))),
    },
];

pub(crate) fn install(lua: &Lua) -> mlua::Result<()> {
    let table = lua.create_table()?;
    for operator in OPERATORS {
        let name = format!("__{}", operator.name);
        table.raw_set(name, lua.create_function(move |lua, (a, b)| operator.apply(a, b, lua))?)?;
    }
    let negate = |lua: &Lua, it| OPERATORS[2].apply(it, LuaValue::Integer(-1), lua);
    table.raw_set("__unm", lua.create_function(negate)?)?;
    table.raw_set("__lt", lua.create_function(|_, (a, b)| Ok(integer(a)? < integer(b)?))?)?;
    table.raw_set("__le", lua.create_function(|_, (a, b)| Ok(integer(a)? <= integer(b)?))?)?;
    table.raw_set("__index", lua.create_function(coordinate)?)?;
    table.raw_set("__tostring", lua.create_function(text_of)?)?;
    table.raw_set("__concat", lua.create_function(concatenate)?)?;
    table.raw_set("__type", "vector")?;
    table.raw_set("__metatable", false)?;
    table.set_readonly(true);
    lua.set_type_metatable::<LightUserData>(Some(table));
    Ok(())
}

impl Operator {
    fn apply(&self, left: LuaValue, right: LuaValue, lua: &Lua) -> mlua::Result<LuaValue> {
        let result = Operand::of(&left, lua).zip(Operand::of(&right, lua));
        match result.and_then(|(a, b)| self.result(a, b)) {
            Some(Operand::Vector(it)) => Vector(it).into_lua(lua),
            Some(Operand::Float(it)) => Ok(LuaValue::Number(it)),
            Some(Operand::Integer(it)) => {
                Atom::integer(it).map_or(Ok(LuaValue::Integer(it)), |it| it.into_lua(lua))
            }
            None => Err(Error::runtime(format!(
                "attempt to perform arithmetic ({}) on {} and {}",
                self.name,
                atoms::type_name(&left, lua),
                atoms::type_name(&right, lua)
            ))),
        }
    }

    fn result(&self, left: Operand, right: Operand) -> Option<Operand> {
        let ([a, b], float) = ([left, right].map(Operand::splat), self.float);
        let is_defined = match (left, right) {
            (Operand::Vector(_), Operand::Vector(_)) => !matches!(self.name, "pow" | "mod"),
            (Operand::Vector(_), _) | (_, Operand::Vector(_)) => {
                matches!(self.name, "mul" | "div" | "idiv")
            }
            (Operand::Integer(left), Operand::Integer(right)) => {
                let exact = (self.exact)(left, right).map(Operand::Integer);
                return exact.or(Some(Operand::Float(float(a.x, b.x))));
            }
            _ => return Some(Operand::Float(float(a.x, b.x))),
        };
        let each = || DVec3::new(float(a.x, b.x), float(a.y, b.y), float(a.z, b.z));
        is_defined.then(each).map(Operand::Vector)
    }
}

impl Operand {
    fn of(value: &LuaValue, lua: &Lua) -> Option<Self> {
        match *value {
            LuaValue::Integer(it) => Some(Self::Integer(it)),
            LuaValue::Number(it) => Some(Self::Float(it)),
            _ => match Atom::of(value, lua)?.0 {
                Atom::Integer(it) => Some(Self::Integer(it)),
                other => other.as_vector().map(Self::Vector),
            },
        }
    }

    fn splat(self) -> DVec3 {
        match self {
            Self::Integer(it) => DVec3::splat(it as f64),
            Self::Float(it) => DVec3::splat(it),
            Self::Vector(it) => it,
        }
    }
}

fn floor_divide(a: i64, b: i64) -> Option<i64> {
    Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)))
}

fn integer(atom: Atom) -> mlua::Result<i64> {
    match atom {
        Atom::Integer(it) => Ok(it),
        other => Err(Error::runtime(format!("attempt to compare a {}", other.type_name()))),
    }
}

fn coordinate(_: &Lua, (atom, name): (Atom, LuaString)) -> mlua::Result<f64> {
    match (atom.as_vector(), &*name.as_bytes()) {
        (Some(vector), b"x" | b"X") => Ok(vector.x),
        (Some(vector), b"y" | b"Y") => Ok(vector.y),
        (Some(vector), b"z" | b"Z") => Ok(vector.z),
        _ => Err(Error::runtime(format!(
            "attempt to index {} with '{}'",
            atom.type_name(),
            name.display()
        ))),
    }
}

fn text_of(lua: &Lua, atom: Atom) -> mlua::Result<String> {
    let number = |it| Ok(lua.unpack::<LuaString>(LuaValue::Number(it))?.to_string_lossy());
    Ok(match atom {
        Atom::Vector(bits) => {
            let parts = bits.into_iter().map(f64::from_bits).map(number);
            parts.collect::<mlua::Result<Vec<_>>>()?.join(", ")
        }
        Atom::Integer(it) => it.to_string(),
        Atom::Opaque(_) => "userdata".into(),
    })
}

fn concatenate(lua: &Lua, (left, right): (LuaValue, LuaValue)) -> mlua::Result<LuaString> {
    let bytes = |part: LuaValue| match (Atom::of(&part, lua), atoms::type_name(&part, lua)) {
        (Some((Atom::Integer(it), _)), _) => Ok(it.to_string().into_bytes()),
        (_, name) => match lua.coerce_string(part)? {
            Some(text) => Ok(text.as_bytes().to_vec()),
            None => Err(Error::runtime(format!("attempt to concatenate a {name}"))),
        },
    };
    lua.create_string([bytes(left)?, bytes(right)?].concat())
}
