//! Values and positions are as exact in Luau as outside it.

use std::collections::HashSet;

use glam::{DVec3, IVec3, Vec3};
use loam_map::{Cell, Value};
use loam_objects::Kind;
use loam_sim::{ObjectType, Settings};

use crate::lab::{Lab, cells};
use crate::objects::scripted;

const ID: i64 = 76_561_198_012_345_677;

fn array<const N: usize>(items: [Value; N]) -> Value {
    Value::Array(items.into())
}

fn scalar(random: &mut fastrand::Rng) -> Value {
    let small = random.i32(0..3);
    match random.u8(..12) {
        0 => Value::Nil,
        1 => Value::Bool(random.bool()),
        2 => Value::Int(small.into()),
        3 => Value::Int(random.choice([ID, ID + 1, i64::MIN, i64::MAX, 1 << 53]).unwrap()),
        4 => Value::Float(small.into()),
        5 => Value::Float(random.choice([0.1, -0.0, 1e17, f64::NAN, f64::INFINITY]).unwrap()),
        6 => Value::String(small.to_string().into()),
        7 => Value::StringName(small.to_string().into()),
        8 => Value::Vector3(Vec3::splat(small as f32)),
        9 => Value::Vector3i(IVec3::splat(random.choice([small, i32::MAX]).unwrap())),
        10 => Value::Point(DVec3::splat(3e6 + 0.1)),
        _ => Value::Other([6, 0, 0, 0, small as u8, 0, 0, 0, 2, 0, 0, 0].into()),
    }
}

fn any(random: &mut fastrand::Rng, depth: u32) -> Value {
    let count = 0..random.usize(..5);
    match random.u8(..3) {
        0 if depth > 0 => Value::Array(count.map(|_| any(random, depth - 1)).collect()),
        1 if depth > 0 => {
            let mut keys = HashSet::new();
            let entries = count.map(|_| (any(random, depth / 3), any(random, depth - 1)));
            Value::Dictionary(entries.filter(|(key, _)| keys.insert(key.to_bytes())).collect())
        }
        _ => scalar(random),
    }
}

/// What the data `before` becomes when `body` has changed it, as `data`.
fn changed(before: &Value, body: &str) -> Value {
    let mut lab = Lab::scripted(&format!(
        "return {{ tick = function(world) local data = world:get_block_data(0, -1, 0)
            {body}
            world:set_block_data(0, -1, 0, data) end }}"
    ));
    lab.set_data([0, -1, 0], before);
    lab.ticks(1);
    assert_eq!(lab.failures(), [""; 0]);
    lab.data_at([0, -1, 0])
}

#[test]
fn random_values_that_a_script_does_not_touch_come_back_byte_for_byte() {
    let mut random = fastrand::Rng::with_seed(1);
    let names: Vec<_> = (0..150).map(|index| format!("v{index}")).collect();
    let values: Vec<_> = names.iter().map(|name| (&**name, any(&mut random, 3))).collect();
    let with_age = |age| Value::record(values.iter().cloned().chain([("age", Value::Int(age))]));
    for body in ["data.age += 1", "data = table.clone(data); data.age += 1"] {
        assert!(changed(&with_age(0), body).to_bytes() == with_age(1).to_bytes(), "{body}");
    }
}

#[test]
fn values_keep_their_types_when_they_are_moved_copied_and_used_as_keys() {
    let (fuel, exit) = (Value::Float(2.0), Value::Vector3i(IVec3::new(1, 2, 3)));
    let scores = |score| {
        Value::Dictionary(
            [(Value::Int(ID), Value::Int(score)), (Value::Int(ID + 1), Value::Int(0))].into(),
        )
    };
    let before = Value::record([
        ("owner", Value::Int(ID)),
        ("exit", exit.clone()),
        ("scores", scores(0)),
        ("queue", array(["a".into(), fuel.clone()])),
        ("row", array(["sword".into(), Value::Nil, "apple".into()])),
        ("tank", Value::record([("fuel", fuel.clone())])),
    ]);
    let body = "data.scores[data.owner] += 1; table.remove(data.queue, 1); data.row[3] = nil
        data.tank = { fuel = data.tank.fuel }
        assert(data.owner + 1 ~= data.owner and data.owner + 1 > data.owner and data.owner % 1000 == 677)
        assert(`{data.owner}` == '76561198012345677' and 'id' .. data.owner == 'id76561198012345677')
        data.log = { data.owner, data.exit }";
    let after = Value::record([
        ("owner", Value::Int(ID)),
        ("exit", exit.clone()),
        ("scores", scores(1)),
        ("queue", array([fuel.clone()])),
        ("row", array(["sword".into(), Value::Nil, Value::Nil])),
        ("tank", Value::record([("fuel", fuel)])),
        ("log", array([Value::Int(ID), exit])),
    ]);
    assert_eq!(changed(&before, body), after);
}

#[test]
fn a_position_is_exact_far_from_the_origin_also_when_it_is_kept() {
    let source = "return { spawned = function(self) self:set('start', self.position + vector.create(0.1, 0, 0)) end,
        step = function(self)
            self.position += vector.create(1, 0, 0) * 0.1
            local at = self.position
            self.position = vector.create(at.x, at.y, at.z + 0.1)
            self:set('way', vector.magnitude(self.position - self:get('start'))) end }";
    let post = ObjectType { kind: Kind::Building, ..scripted(source) };
    let mut lab = Lab::new(Settings::default()).with_types([("post", post)]);
    let far = [3_000_000, 0, -3_000_000];
    lab.load(cells(far, [3_000_009, 0, -2_999_991]));
    let id = lab.spawn("post", far);
    (0..4).for_each(|_| lab.send(id, "step", Value::Nil, 0.1));
    lab.ticks(2);
    let moved = lab.objects()[0].point() - Cell::from(far).as_dvec3();
    assert!(moved.abs_diff_eq(DVec3::new(0.9, 0.0, 0.9), 1e-6), "{moved}");
    assert!(matches!(lab.get(id, "way"), Value::Float(way) if (way - 0.5).abs() < 1e-6));
}

#[test]
fn vectors_work_with_every_operator_and_function() {
    let body = "local v = vector.create
        local a, b = v(1, -2, 2), v(4, 2, -1)
        assert(a + b == v(5, 0, 1) and a - b == v(-3, -4, 3) and -a == v(-1, 2, -2) and a ~= b)
        assert(a * b == v(4, -4, -2) and 2 * a == a * 2 and a / 2 == v(0.5, -1, 1) and 4 / a == v(4, -2, 2))
        assert(a // 2 == v(0, -1, 1) and a.x + a.Y + a['z'] == 1 and v(1, 2) == v(1, 2, 0))
        assert(vector.magnitude(a) == 3 and vector.normalize(a) == a / 3 and vector.dot(a, b) == -2)
        assert(vector.cross(a, b) == v(-2, 9, 10) and vector.angle(v(1, 0), v(0, 1), v(0, 0, -1)) == -math.pi / 2)
        assert(vector.floor(a / 4) == v(0, -1, 0) and vector.ceil(a / 4) == v(1, 0, 1))
        assert(vector.abs(a) == v(1, 2, 2) and vector.sign(v(-3, 0, 3)) == v(-1, 0, 1))
        assert(vector.clamp(a, vector.zero, vector.one) == v(1, 0, 1) and vector.lerp(a, b, 0.5) == v(2.5, 0, 0.5))
        assert(vector.min(a, b, vector.zero) == v(0, -2, -1) and vector.max(a, b) == v(4, 2, 2))
        assert(({ [a] = true })[v(1, -2, 2)] and table.find({ b, a }, a + vector.zero) == 2)
        assert(typeof(a) == 'vector' and typeof(1) == 'number' and tostring(a / 2) == '0.5, -1, 1')
        data.at = a";
    let after = Value::record([("at", Value::Vector3(Vec3::new(1.0, -2.0, 2.0)))]);
    assert_eq!(changed(&Value::Nil, body), after);
}
