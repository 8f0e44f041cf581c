//! Objects as scripts see them. Their members are named as `LoamObject`'s and `LoamObjects`' are.

use std::sync::Arc;

use loam_map::{CellBox, Position, Value};
use loam_objects::{Object, ObjectId};
use mlua::{
    Error, FromLua, FromLuaMulti, Lua, LuaString, MetaMethod, UserData, UserDataFields,
    UserDataMethods, Value as LuaValue,
};

use super::api::{Methods, context, name_of};
use super::reading::read;
use super::values::Plain;
use super::vectors::Vector;
use super::{Context, Effect};
use crate::objects::check_pick_up;
use crate::objects::turn::{Deed, MAX_RANGE};
use crate::{Order, Spawn};

/// The most that `find` gives.
const MAX_FOUND: usize = 1024;

type Outcome<T> = mlua::Result<T>;

/// It is harmless once its object is gone.
#[derive(Clone, Copy)]
pub(super) struct Handle(pub ObjectId);

/// The object whose function is running, as that has left it so far.
#[derive(Clone)]
pub(super) struct Own {
    pub object: Object,
    pub has_ended: bool,
}

/// A vector, as a place in the world.
struct Place(Position);

pub(super) fn add_to_world(world: &Methods) -> Outcome<()> {
    world.add("get_object", |it, id: Option<ObjectId>| {
        Ok(id.filter(|&id| it.object(id).is_some()).map(Handle))
    })?;
    world.add("get_count", |it, ()| Ok(it.scene.objects.count()))?;
    world.add("get_building_at", |it, Place(place)| {
        Ok(it.scene.objects.owners_of(CellBox::of(place.cell)).pop().map(Handle))
    })?;
    world.add("find", |it, (Place(center), radius, tag): (_, f64, Option<String>)| {
        (radius <= MAX_RANGE)
            .then_some(())
            .ok_or_else(|| Error::runtime(format!("a radius is at most {MAX_RANGE}")))?;
        let has_tag = |object: &Object| object.facts.has_tag(tag.as_deref().unwrap_or_default());
        Ok(it
            .scene
            .objects
            .find(center.point(), radius, MAX_FOUND, has_tag)
            .into_iter()
            .map(Handle)
            .collect::<Vec<_>>())
    })?;
    world.add("spawn", |it, (name, Place(position), Plain(properties))| {
        let parent = it.own.as_ref().map(|own| own.object.id);
        let spawn =
            Spawn { type_name: name_of(&name)?, position, properties: named(&properties)?, parent };
        let facts = spawn.facts(&it.scene.stage.objects).map_err(Error::runtime)?;
        it.ask(Deed::Spawn(facts.into(), position, parent))
    })
}

impl UserData for Handle {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("id", |_, this| Ok(this.0));
        fields.add_field_method_get("type", |lua, this| {
            this.read(lua, |it| lua.create_string(&*it.facts.type_name))?.transpose()
        });
        fields.add_field_method_get("peer", |lua, this| {
            this.read(lua, |it| it.facts.peer.unwrap_or(0))
        });
        fields
            .add_field_method_get("position", |lua, this| this.read(lua, |it| Vector(it.point())));
        fields.add_field_method_get("velocity", |lua, this| {
            this.read(lua, |it| Vector(it.motion.velocity.into()))
        });
        fields.add_field_method_get("facing", |lua, this| this.read(lua, |it| it.motion.facing));
        fields.add_field_function_set("position", |lua, this, Place(it)| {
            context(lua)?.order(this.borrow::<Self>()?.0, Order::Place(it))
        });
        fields.add_field_function_set("facing", |lua, this, it| {
            context(lua)?.order(this.borrow::<Self>()?.0, Order::Face(it))
        });
        fields.add_field_function_set("velocity", |lua, this, Vector(it)| {
            context(lua)?.order(this.borrow::<Self>()?.0, Order::Push(it.as_vec3()))
        });
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        fn add_order<A: FromLuaMulti + 'static>(
            methods: &mut impl UserDataMethods<Handle>,
            name: &str,
            make: fn(A) -> Outcome<Order>,
        ) {
            methods.add_method(name, move |lua, this, arguments| {
                context(lua)?.order(this.0, make(arguments)?)
            });
        }
        methods.add_meta_method(MetaMethod::Eq, |_, this, other: Self| Ok(this.0 == other.0));
        methods
            .add_meta_method(MetaMethod::ToString, |_, this, ()| Ok(format!("object {}", this.0)));
        for name in ["get", "get_property"] {
            methods.add_method(name, |lua, this, name: LuaString| {
                let name = name.to_str()?;
                Ok(Plain(this.read(lua, |it| it.facts.get(&name).clone())?.unwrap_or_default()))
            });
        }
        for name in ["set", "set_property"] {
            methods.add_method(name, |lua, this, (name, value): (LuaString, LuaValue)| {
                let (mut context, name) = (context(lua)?, name_of(&name)?);
                let before = context.object(this.0).map_or(&Value::Nil, |it| it.facts.get(&name));
                let value = read(&value, before, lua)?;
                context.order(this.0, Order::Set(name, value))
            });
        }
        methods.add_method("has_tag", |lua, this, tag: LuaString| {
            let tag = tag.to_str()?;
            Ok(this.read(lua, |it| it.facts.has_tag(&tag))? == Some(true))
        });
        methods.add_method("is_walking", |lua, this, ()| {
            Ok(this.read(lua, |it| it.walk.is_some())? == Some(true))
        });
        methods.add_method("is_alive", |lua, this, ()| {
            let context = context(lua)?;
            Ok(context.object(this.0).is_some()
                && !context
                    .own
                    .as_ref()
                    .is_some_and(|own| own.has_ended && own.object.id == this.0))
        });
        methods.add_method("can_see", |lua, this, other: Self| {
            let context = context(lua)?;
            let both = context.object(this.0).zip(context.object(other.0));
            Ok(both.is_some_and(|(own, other)| own.can_see(other, &context.scene.map)))
        });
        add_order(methods, "add_tag", |tag| Ok(Order::Tag(name_of(&tag)?, true)));
        add_order(methods, "remove_tag", |tag| Ok(Order::Tag(name_of(&tag)?, false)));
        add_order(methods, "start_timer", |(message, period)| {
            Ok(Order::Timer(name_of(&message)?, Some(period)))
        });
        add_order(methods, "stop_timer", |message| Ok(Order::Timer(name_of(&message)?, None)));
        add_order(methods, "walk_to", |Place(goal)| Ok(Order::Walk(Some(goal.cell))));
        add_order(methods, "stop_walking", |()| Ok(Order::Walk(None)));
        methods.add_method("pick_up", |lua, this, item: Self| {
            let mut context = context(lua)?;
            let Some(object) = context.object(item.0) else { return Ok(()) };
            check_pick_up(this.0, object).map_err(Error::runtime)?;
            context.order(this.0, Order::PickUp(item.0))
        });
        add_order(methods, "claim", |(Place(from), Place(to))| {
            Ok(Order::Claim(CellBox::new(from.cell, to.cell)))
        });
        add_order(methods, "despawn", |()| Ok(Order::Despawn));
        methods.add_method(
            "send",
            |lua, this, (message, payload, delay): (_, LuaValue, Option<f64>)| {
                let mut context = context(lua)?;
                let (payload, delay) =
                    (read(&payload, &context.payload, lua)?, delay.unwrap_or(0.0));
                let sender = context.own.as_ref().map(|own| own.object.id);
                context.order(this.0, Order::Send(name_of(&message)?, payload, delay, sender))
            },
        );
    }
}

impl Handle {
    fn read<T>(&self, lua: &Lua, read: impl FnOnce(&Object) -> T) -> Outcome<Option<T>> {
        Ok(context(lua)?.object(self.0).map(read))
    }
}

impl FromLua for Handle {
    fn from_lua(value: mlua::Value, _: &Lua) -> Outcome<Self> {
        let handle = value.as_userdata().and_then(|it| Some(*it.borrow::<Self>().ok()?));
        handle.ok_or_else(|| Error::runtime(format!("a {} is no object", value.type_name())))
    }
}

impl FromLua for Place {
    fn from_lua(value: mlua::Value, lua: &Lua) -> Outcome<Self> {
        let position = Vector::from_lua(value, lua).ok().and_then(|it| Position::from_point(it.0));
        position.map(Self).ok_or_else(|| {
            Error::runtime("a place is a finite vector, as from vector.create(x, y, z)")
        })
    }
}

impl Context {
    pub(super) fn object(&self, id: ObjectId) -> Option<&Object> {
        match self.written.objects.get(&id) {
            Some(written) => written.as_ref(),
            None => self
                .own
                .as_ref()
                .map(|own| &own.object)
                .filter(|own| own.id == id)
                .or_else(|| self.scene.objects.get(id)),
        }
    }

    fn order(&mut self, id: ObjectId, order: Order) -> Outcome<()> {
        let clock = self.scene.stage.clock();
        let Some(own) = self.own.as_mut().filter(|own| own.object.id == id) else {
            return self.order_another(id, order);
        };
        match order.apply(&mut own.object, clock) {
            Ok(None) => {}
            Ok(Some(Order::Despawn)) => own.has_ended = true,
            Ok(Some(order)) => self.ask(Deed::Order(id, order))?,
            Err(error) => return Err(Error::runtime(error)),
        }
        Ok(())
    }

    fn order_another(&mut self, id: ObjectId, order: Order) -> Outcome<()> {
        if self.values.is_none() && !matches!(order, Order::Send(..) | Order::PickUp(_)) {
            return Err(Error::runtime(
                "an object can be changed only by itself: send it a message",
            ));
        }
        let Some(object) = self.object(id) else { return Ok(()) };
        order.check(&object.facts).map_err(Error::runtime)?;
        self.ask(Deed::Order(id, order))
    }

    fn ask(&mut self, deed: Deed) -> Outcome<()> {
        self.add(Effect::Object(deed))
    }
}

fn named(properties: &Value) -> Outcome<Vec<(Arc<str>, Value)>> {
    let named = match properties.untyped() {
        Value::Nil => Some(Vec::new()),
        Value::Array(items) if items.is_empty() => Some(Vec::new()),
        Value::Dictionary(entries) => entries
            .iter()
            .map(|(name, value)| Some((name.as_text()?.clone(), value.clone())))
            .collect(),
        _ => None,
    };
    named.ok_or_else(|| Error::runtime("properties are a table of names and values"))
}
