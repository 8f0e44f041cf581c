//! The names that formulas can use. Each function adds to the graph, or gives a plain number if it was given only those.

use std::ops::RangeInclusive;
use std::sync::Arc;

use loam_script::context;
use mlua::{
    Error, IntoLua, Lua, MetaMethod, Result, Table, UserData, UserDataMethods, Value, Variadic,
};

use super::fast_noise::{Cellular, FastNoise};
use super::function::Function;
use super::graph::{Graph, Kind, Term};
use super::operation::Operation::{self, *};
use super::rivers::{RiverPlan, RiverValue, Rivers};
use super::trace::Tracer;

const MAX_OCTAVES: f64 = 16.0;
const SCALES: RangeInclusive<f64> = 0.001..=1e9;

type Builder = fn(&mut Tracer, &[Term]) -> Result<Term>;

/// Each function's name, its parameters with the optional ones in brackets, and what it builds.
const FUNCTIONS: [(&str, &str, Builder); 20] = [
    ("abs", "value", |it, of| Ok(it.graph.apply(Abs, of))),
    ("floor", "value", |it, of| Ok(it.graph.apply(Floor, of))),
    ("sqrt", "value", |it, of| Ok(it.graph.apply(Sqrt, of))),
    ("sin", "angle", |it, of| Ok(it.graph.apply(Sin, of))),
    ("cos", "angle", |it, of| Ok(it.graph.apply(Cos, of))),
    ("min", "a, ...", |it, of| Ok(fold(&mut it.graph, Min, of))),
    ("max", "a, ...", |it, of| Ok(fold(&mut it.graph, Max, of))),
    ("lerp", "from, to, share", |it, of| Ok(it.graph.apply(Lerp, of))),
    ("choose", "test, if_positive, otherwise", |it, of| Ok(it.graph.apply(Choose, of))),
    ("clamp", "value, low, high", |Tracer { graph, .. }, of| {
        let raised = graph.apply(Max, &of[..2]);
        Ok(graph.apply(Min, &[raised, of[2]]))
    }),
    ("smoothstep", "from, to, value", |Tracer { graph, .. }, of| {
        let way = [of[2], of[1]].map(|end| graph.apply(Subtract, &[end, of[0]]));
        let share = graph.apply(Divide, &way);
        Ok(graph.apply(Ease, &[share]))
    }),
    ("noise2", "x, z, scale, [octaves], [seed]", |it, of| it.noise(of.split_at(2))),
    ("noise3", "x, y, z, scale, [octaves], [seed]", |it, of| it.noise(of.split_at(3))),
    ("ridged2", "x, z, scale, [octaves], [seed]", |it, of| it.ridged(of.split_at(2))),
    ("ridged3", "x, y, z, scale, [octaves], [seed]", |it, of| it.ridged(of.split_at(3))),
    ("cellular2", "x, z, scale, [seed]", |it, of| it.cellular(of.split_at(2), Cellular::Distance)),
    ("cellular3", "x, y, z, scale, [seed]", |it, of| {
        it.cellular(of.split_at(3), Cellular::Distance)
    }),
    ("patches2", "x, z, scale, [seed]", |it, of| it.cellular(of.split_at(2), Cellular::Value)),
    ("patches3", "x, y, z, scale, [seed]", |it, of| it.cellular(of.split_at(3), Cellular::Value)),
    ("random", "a, [b], [c]", |it, of| {
        let function = it.graph.define(Function::Random(it.seed.named("random").bits()));
        Ok(it.graph.call(function, of))
    }),
];

pub fn install(lua: &Lua) -> Result<()> {
    let (globals, math) = (lua.globals(), lua.globals().get::<Table>("math")?);
    for (name, term) in
        [("x", Term::X), ("y", Term::Y), ("z", Term::Z), ("base_height", Term::BASE_HEIGHT)]
    {
        globals.raw_set(name, term)?;
    }
    for (name, parameters, build) in FUNCTIONS {
        let function = function(lua, name, parameters, move |it, of| Ok([build(it, of)?]))?;
        if name != "random" && math.contains_key(name)? {
            math.raw_set(name, &function)?;
        }
        globals.raw_set(name, function)?;
    }
    let rivers = function(lua, "rivers", "x, z, elevation, spacing, width", Tracer::rivers)?;
    globals.raw_set("rivers", rivers)?;
    let refuse = lua.create_function(|_, (_, name): (Table, String)| {
        Err::<(), _>(Error::runtime(format!(
            "there is no function, input or definition named {name}"
        )))
    })?;
    globals.set_metatable(Some(lua.create_table_from([("__index", refuse)])?))
}

/// A Luau function that checks its arguments against `parameters`, and gives what `build` makes of them.
pub fn function<const N: usize>(
    lua: &Lua,
    name: &str,
    parameters: &'static str,
    build: impl Fn(&mut Tracer, &[Term]) -> Result<[Term; N]> + 'static,
) -> Result<mlua::Function> {
    let names = || parameters.split(", ");
    let least = names().filter(|it| !it.starts_with(['[', '.'])).count();
    let most = if parameters.ends_with("...") { usize::MAX } else { names().count() };
    let usage = format!("{name}({parameters})");
    lua.create_function(move |lua, given: Variadic<Value>| {
        if !(least..=most).contains(&given.len()) {
            return Err(Error::runtime(format!("{usage} is given {} arguments", given.len())));
        }
        let built = terms(lua, &given).and_then(|of| build(&mut *context(lua)?, &of));
        let built = built.map_err(|error| match error {
            Error::RuntimeError(cause) => Error::runtime(format!("{usage}: {cause}")),
            other => other,
        })?;
        built.into_iter().map(|term| value(lua, term)).collect::<Result<Variadic<_>>>()
    })
}

pub fn terms(lua: &Lua, values: &[Value]) -> Result<Vec<Term>> {
    let graph = &mut context::<Tracer>(lua)?.graph;
    let term = |value: &Value| match *value {
        Value::Integer(number) => Ok(graph.number(number as f64)),
        Value::Number(number) => Ok(graph.number(number)),
        Value::UserData(ref data) => Ok(*data.borrow()?),
        Value::Function(_) => Err(Error::runtime(
            "a number is needed, and this is a function: call it with its arguments",
        )),
        _ => Err(Error::runtime(format!("a number is needed, and this is {}", value.type_name()))),
    };
    values.iter().map(term).collect()
}

fn value(lua: &Lua, term: Term) -> Result<Value> {
    let number = {
        let graph = &context::<Tracer>(lua)?.graph;
        graph.check_size().map_err(Error::runtime)?;
        graph.as_number(term)
    };
    number.map_or_else(|| term.into_lua(lua), |number| Ok(Value::Number(number)))
}

fn fold(graph: &mut Graph, operation: Operation, of: &[Term]) -> Term {
    of[1..].iter().fold(of[0], |sum, &next| graph.apply(operation, &[sum, next]))
}

fn floor_divide(graph: &mut Graph, of: &[Term]) -> Term {
    let quotient = graph.apply(Divide, of);
    graph.apply(Floor, &[quotient])
}

impl UserData for Term {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        type Operator = fn(&mut Graph, &[Term]) -> Term;
        let operators: [(MetaMethod, Operator); 8] = [
            (MetaMethod::Add, |graph, of| graph.apply(Add, of)),
            (MetaMethod::Sub, |graph, of| graph.apply(Subtract, of)),
            (MetaMethod::Mul, |graph, of| graph.apply(Multiply, of)),
            (MetaMethod::Div, |graph, of| graph.apply(Divide, of)),
            (MetaMethod::Unm, |graph, of| graph.apply(Subtract, &[Term::ZERO, of[0]])),
            (MetaMethod::IDiv, floor_divide),
            (MetaMethod::Mod, |graph, of| {
                let times = floor_divide(graph, of);
                let whole = graph.apply(Multiply, &[times, of[1]]);
                graph.apply(Subtract, &[of[0], whole])
            }),
            (MetaMethod::Pow, |graph, of| match graph.as_number(of[1]) {
                Some(0.5) => graph.apply(Sqrt, &of[..1]),
                Some(times @ (2.0 | 3.0 | 4.0)) => {
                    fold(graph, Multiply, &[of[0]; 4][..times as usize])
                }
                _ => graph.apply(Power, of),
            }),
        ];
        for (name, operator) in operators {
            methods.add_meta_function(name, move |lua, given: Variadic<Value>| {
                let of = terms(lua, &given)?;
                let result = operator(&mut context::<Tracer>(lua)?.graph, &of);
                value(lua, result)
            });
        }
    }
}

/// The coordinates that a noise is given, and its other arguments.
type NoiseArguments<'a> = (&'a [Term], &'a [Term]);

impl Tracer {
    fn noise(&mut self, (place, rest): NoiseArguments) -> Result<Term> {
        let (scale, octaves) = (self.scale(rest)?, self.octaves(rest)?);
        let random = self.seed.named("noise").keyed(self.own_seed(rest.get(2))?);
        Ok(self.graph.noise(place, random, scale, octaves))
    }

    /// Each octave is folded at 0 and turned over, after any interpolation, so that its crests stay sharp.
    fn ridged(&mut self, (place, rest): NoiseArguments) -> Result<Term> {
        let (mut scale, octaves) = (self.scale(rest)?, self.octaves(rest)?);
        let random = self.seed.named("ridged").keyed(self.own_seed(rest.get(2))?);
        let (graph, mut weight) = (&mut self.graph, 2.0 / (2.0 - 2.0 / (1u32 << octaves) as f64));
        let mut sum = graph.number(1.0);
        for octave in 0..octaves {
            let noise = graph.noise(place, random.keyed(octave as i64), scale, 1);
            let folded = graph.apply(Abs, &[noise]);
            let part = graph.apply_with(Multiply, folded, weight);
            sum = graph.apply(Subtract, &[sum, part]);
            (scale, weight) = (scale / super::noise::LACUNARITY, weight / 2.0);
        }
        Ok(sum)
    }

    fn cellular(&mut self, (place, rest): NoiseArguments, result: Cellular) -> Result<Term> {
        let seed = self.seed.named("cellular").keyed(self.own_seed(rest.get(1))?).bits() as i32;
        let sampler = FastNoise::cellular(seed, self.scale(rest)?, result).sampler();
        let function =
            self.graph.define(Function::FastNoise(sampler.expect("its settings are valid").into()));
        let value = self.graph.call(function, place);
        // The library takes 1 from each distance.
        Ok(if result == Cellular::Distance {
            self.graph.apply_with(Add, value, 1.0)
        } else {
            value
        })
    }

    fn rivers(&mut self, of: &[Term]) -> Result<[Term; 2]> {
        let spacing = self.setting("spacing", of.get(3), 16.0..=4096.0)?;
        let width = self.setting("width", of.get(4), 0.0..=spacing / 2.0)?;
        let is_barred = |kind| match kind {
            Kind::Call(function, _) => {
                matches!(self.graph.function(function), Function::Rivers(..))
            }
            _ => matches!(kind, Kind::Y | Kind::BaseHeight),
        };
        if self.graph.reaches([of[2]], is_barred) {
            return Err(Error::runtime(
                "elevation must not depend on y, base_height or other rivers",
            ));
        }
        let rivers = Arc::new(Rivers::new(RiverPlan {
            elevation: of[2],
            spacing,
            width,
            seed: self.seed.named("rivers").bits(),
        }));
        Ok([RiverValue::Distance, RiverValue::Level].map(|value| {
            let function = self.graph.define(Function::Rivers(rivers.clone(), value));
            self.graph.call(function, &of[..2])
        }))
    }

    fn scale(&self, rest: &[Term]) -> Result<f64> {
        self.setting("scale", rest.first(), SCALES)
    }

    fn octaves(&self, rest: &[Term]) -> Result<usize> {
        Ok(self.setting("octaves", rest.get(1), 1.0..=MAX_OCTAVES)? as usize)
    }

    fn own_seed(&self, given: Option<&Term>) -> Result<i64> {
        given
            .map_or(Ok(0.0), |_| self.setting("seed", given, -1e18..=1e18))
            .map(|it| it.to_bits() as i64)
    }

    /// An argument that has to be the same everywhere. If it is left out, it is the least that it may be.
    fn setting(&self, name: &str, given: Option<&Term>, range: RangeInclusive<f64>) -> Result<f64> {
        let (low, high) = (range.start(), range.end());
        match given.map_or(Some(*low), |&term| self.graph.as_number(term)) {
            Some(number) if range.contains(&number) => Ok(number),
            Some(number) => {
                Err(Error::runtime(format!("{name} is {number}, but must be {low} to {high}")))
            }
            None => Err(Error::runtime(format!(
                "{name} must be a plain number, which does not depend on x, y or z"
            ))),
        }
    }
}
