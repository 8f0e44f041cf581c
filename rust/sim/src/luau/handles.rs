//! Objects as scripts see them. Their members are named as `LoamObject`'s and `LoamObjects`' are.

use std::sync::Arc;

use loam_items::stored;
use loam_map::{CellBox, Position, Value};
use loam_objects::{Follow, Object, ObjectEvent, ObjectId, ObjectInfo};
use loam_script::{Plain, Vector, read};
use mlua::{
    Error, FromLua, FromLuaMulti, Lua, LuaString, MetaMethod, Result as LuaResult, UserData,
    UserDataFields, UserDataMethods, Value as LuaValue,
};

use super::arguments::{Place, name_of};
use super::context::{Context, Methods, context};
use super::game::open_world;
use super::handle_cache::HandleOf;
use crate::effect::Effect;
use crate::game_data::HostRequest;
use crate::objects::{ObjectEffect, ObjectType, Order, Spawn, check_mount, check_pick_up, is_news};

/// The largest radius of `find`.
const MAX_RANGE: f64 = ObjectType::MAX_SIGHT_RANGE as f64;
/// The most objects that `find` gives.
const MAX_FOUND: usize = 1024;

/// An object as a script holds it. A handle is harmless once its object is gone.
#[derive(Clone, Copy)]
pub(super) struct ObjectHandle(pub ObjectId);

pub(super) fn add_to_world(world: &Methods) -> LuaResult<()> {
    world.add("get_object", |it, id: Option<ObjectId>| {
        Ok(id.filter(|&id| it.object(id).is_some()).map(HandleOf))
    })?;
    world.add("get_count", |it, ()| Ok(it.snapshot.objects.count()))?;
    world.add("get_building_at", |it, Place(place)| {
        Ok(it.snapshot.objects.owners_of(CellBox::of(place.cell)).pop().map(HandleOf))
    })?;
    world.add("find", |it, (Place(center), radius, tag): (_, f64, Option<String>)| {
        if radius > MAX_RANGE || radius.is_nan() {
            return Err(Error::runtime(format!("a radius is at most {MAX_RANGE}")));
        }
        let has_tag = |object: &Object| object.facts.has_tag(tag.as_deref().unwrap_or_default());
        Ok(it
            .snapshot
            .objects
            .find(center.point(), radius, MAX_FOUND, has_tag)
            .into_iter()
            .map(HandleOf)
            .collect::<Vec<_>>())
    })?;
    world.add("spawn", |it, (name, Place(position), Plain(properties))| {
        let parent = it.own.as_ref().map(|own| own.object.id);
        let spawn =
            Spawn { type_name: name_of(&name)?, position, properties: named(&properties)?, parent };
        let facts = spawn.facts(&it.snapshot.inputs.objects).map_err(Error::runtime)?;
        it.ask(ObjectEffect::Spawn(facts.into(), position, parent))
    })
}

impl UserData for ObjectHandle {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("id", |_, this| Ok(this.0));
        fields.add_field_method_get("type", |lua, this| {
            this.read(lua, |it| lua.create_string(&*it.facts.type_name))?.transpose()
        });
        fields.add_field_method_get("peer", |lua, this| {
            this.read(lua, |it| it.facts.peer.unwrap_or(0))
        });
        fields.add_field_method_get("rider", |lua, this| {
            this.read(lua, |it| it.facts.rider.map_or(0, |rider| rider.peer))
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
            methods: &mut impl UserDataMethods<ObjectHandle>,
            name: &str,
            make: fn(A) -> LuaResult<Order>,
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
                if *name == *stored::SLOTS {
                    let advice = format!("{name:?} is the object's inventory: use get_inventory");
                    return Err(Error::runtime(advice));
                }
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
            Ok(both.is_some_and(|(own, other)| own.can_see(other, &context.snapshot.map)))
        });
        add_order(methods, "add_tag", |tag| Ok(Order::Tag(name_of(&tag)?, true)));
        add_order(methods, "remove_tag", |tag| Ok(Order::Tag(name_of(&tag)?, false)));
        add_order(methods, "start_timer", |(message, period)| {
            Ok(Order::Timer(name_of(&message)?, Some(period)))
        });
        add_order(methods, "stop_timer", |message| Ok(Order::Timer(name_of(&message)?, None)));
        add_order(methods, "walk_to", |Place(goal)| Ok(Order::Walk(Some(goal.cell))));
        add_order(methods, "follow", |(target, distance): (Self, Option<f32>)| {
            Ok(Order::Follow(target.0, distance.unwrap_or(Follow::USUAL_DISTANCE)))
        });
        methods.add_method("mount", |lua, this, peer| context(lua)?.mount(this.0, peer));
        add_order(methods, "dismount", |()| Ok(Order::Dismount));
        add_order(methods, "stop_walking", |()| Ok(Order::Walk(None)));
        methods.add_method("pick_up", |lua, this, item: Self| {
            let mut context = context(lua)?;
            let Some(object) = context.object(item.0) else { return Ok(()) };
            check_pick_up(this.0, object).map_err(Error::runtime)?;
            context.order(this.0, Order::PickUp(item.0))
        });
        methods.add_method("get_inventory", |lua, this, ()| context(lua)?.object_inventory(this.0));
        add_order(methods, "claim", |(Place(from), Place(to))| {
            Ok(Order::Claim(CellBox::new(from.cell, to.cell)))
        });
        methods.add_method("move_to", |lua, this, (world, Place(position))| {
            context(lua)?.move_object(this.0, &world, position)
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

impl ObjectHandle {
    fn read<T>(&self, lua: &Lua, read: impl FnOnce(&Object) -> T) -> LuaResult<Option<T>> {
        Ok(context(lua)?.object(self.0).map(read))
    }
}

impl FromLua for ObjectHandle {
    fn from_lua(value: mlua::Value, _: &Lua) -> LuaResult<Self> {
        let handle = value.as_userdata().and_then(|it| Some(*it.borrow::<Self>().ok()?));
        handle.ok_or_else(|| Error::runtime(format!("a {} is no object", value.type_name())))
    }
}

impl Context {
    pub(super) fn order(&mut self, id: ObjectId, order: Order) -> LuaResult<()> {
        let clock = self.snapshot.inputs.clock();
        let Some(own) = self.own.as_mut().filter(|own| own.object.id == id) else {
            return self.order_another(id, order);
        };
        match order.apply(&mut own.object, clock) {
            Ok(None) => {}
            Ok(Some(Order::Despawn)) => own.has_ended = true,
            Ok(Some(order)) => self.ask(ObjectEffect::Order(id, order))?,
            Err(error) => return Err(Error::runtime(error)),
        }
        Ok(())
    }

    fn order_another(&mut self, id: ObjectId, order: Order) -> LuaResult<()> {
        if !matches!(order, Order::Send(..) | Order::PickUp(_)) {
            self.check_may_change(id)?;
        }
        if let Some(object) = self.object(id) {
            order.check(&object.facts).map_err(Error::runtime)?;
            return self.ask(ObjectEffect::Order(id, order));
        }
        // The sender may have paid for what it sends, and the receiver left only a moment ago.
        match order {
            Order::Send(ref message, ref payload, ..) if !is_news(message) => {
                order.check(&ObjectInfo::default()).map_err(Error::runtime)?;
                let event = ObjectEvent::Undelivered(id, message.clone(), payload.clone());
                self.ask(ObjectEffect::Tell(event))
            }
            _ => Ok(()),
        }
    }

    fn move_object(&mut self, id: ObjectId, world: &LuaString, to: Position) -> LuaResult<()> {
        let world = open_world(self, world)?;
        self.check_may_change(id)?;
        match self.object(id) {
            None => Ok(()),
            Some(object) if object.facts.peer.is_some() => Err(Error::runtime(
                "a player's object only follows its player: use world:move_player",
            )),
            Some(_) if world == self.snapshot.inputs.worlds.own => self.order(id, Order::Place(to)),
            Some(_) => self.add(Effect::Request(HostRequest::MoveObject(id, world, to))),
        }
    }

    fn mount(&mut self, id: ObjectId, peer: u32) -> LuaResult<()> {
        self.check_may_change(id)?;
        let Some(object) = self.object(id) else { return Ok(()) };
        check_mount(&object.facts).map_err(Error::runtime)?;
        self.add(Effect::Request(HostRequest::Mount(id, peer)))
    }

    fn check_may_change(&self, id: ObjectId) -> LuaResult<()> {
        if self.game.is_some() || self.own.as_ref().is_some_and(|own| own.object.id == id) {
            return Ok(());
        }
        Err(Error::runtime("an object can be changed only by itself: send it a message"))
    }

    fn ask(&mut self, effect: ObjectEffect) -> LuaResult<()> {
        self.add(Effect::Object(effect))
    }
}

fn named(properties: &Value) -> LuaResult<Vec<(Arc<str>, Value)>> {
    properties
        .named_entries()
        .ok_or_else(|| Error::runtime("properties are a table of names and values"))
}
