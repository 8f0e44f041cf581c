//! The sandbox with a context of its own, as any user other than the simulation would have.

use std::sync::Arc;

use loam_jobs::LongJob;
use loam_map::{Random, Value};
use loam_script::{
    CallContext, CallOutcome, Compiled, Failure, Interpreter, Methods, Plain, Script, ScriptApi,
};
use mlua::{Lua, Table};

/// Scripts add values to it. `KIND` makes contexts of different types.
struct Notes<const KIND: i64> {
    values: Vec<Value>,
    failures: Vec<String>,
    random: Random,
}

impl<const KIND: i64> CallContext for Notes<KIND> {
    type Checkpoint = (usize, Random);

    fn begin_call(&mut self) -> Self::Checkpoint {
        (self.values.len(), self.random)
    }

    fn roll_back(&mut self, (count, random): Self::Checkpoint) {
        self.values.truncate(count);
        self.random = random;
    }

    fn fail(&mut self, failure: Failure) {
        self.failures.push(failure.message);
    }

    fn random(&mut self) -> &mut Random {
        &mut self.random
    }

    fn print(&mut self, line: String) -> mlua::Result<()> {
        self.values.push(line.as_str().into());
        Ok(())
    }
}

impl<const KIND: i64> ScriptApi for Notes<KIND> {
    fn install(lua: &Lua) -> mlua::Result<Table> {
        let methods = Methods::<Self>::new(lua)?;
        methods.add("kind", |_, ()| Ok(KIND))?;
        methods.add("add", |notes, Plain(value)| {
            notes.values.push(value);
            Ok(())
        })?;
        Ok(methods.finish())
    }
}

fn run<const KIND: i64>(source: &str, calls: &[&str]) -> (Notes<KIND>, Vec<CallOutcome>) {
    let script =
        Arc::new(Compiled::new(Script { name: "test".into(), source: source.into() }, 1).0);
    let notes = Notes { values: Vec::new(), failures: Vec::new(), random: Random::new(7) };
    let mut outcomes = Vec::new();
    let notes = Interpreter::of_this_thread(&Arc::new(LongJob::begin()), |interpreter| {
        interpreter.visit(notes, |visit| {
            let call = |name: &&str| visit.call(&script, name, 1000, |_| Ok(visit.api()));
            outcomes.extend(calls.iter().map(call));
        })
    });
    (notes, outcomes)
}

#[test]
fn a_call_takes_effect_whole_or_not_at_all() {
    let source = "local count = 0
        return {
            good = function(notes) count += 1 notes:add(count) print('said', count) return true end,
            bad = function(notes) notes:add(2) error('oops') end,
            endless = function(notes) notes:add(3) while true do end end,
        }";
    let (notes, outcomes) = run::<1>(source, &["good", "bad", "endless", "missing", "good"]);
    let good = CallOutcome::Returned { is_true: true };
    let [bad, endless] = [false, true].map(|has_overrun| CallOutcome::Failed { has_overrun });
    assert_eq!(outcomes, [good, bad, endless, CallOutcome::NoFunction, good]);
    assert_eq!(notes.values, [Value::Int(1), "said 1".into(), Value::Int(1), "said 1".into()]);
    let too_long = "test:5: it runs for too long: is there an endless loop?";
    assert_eq!(notes.failures, ["test:4: oops", too_long]);
}

#[test]
fn contexts_of_two_types_share_a_thread() {
    let source = "return { go = function(notes) notes:add(notes:kind()) end }";
    for _ in 0..2 {
        assert_eq!(run::<1>(source, &["go"]).0.values, [Value::Int(1)]);
        assert_eq!(run::<2>(source, &["go"]).0.values, [Value::Int(2)]);
    }
}
