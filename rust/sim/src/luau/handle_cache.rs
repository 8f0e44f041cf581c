//! One handle for each object within a call, so that handles work as keys of tables.
//!
//! Making and collecting a handle for each object that one sees would be half the cost of thinking.
//! No script keeps anything from one call to the next, so each call is lent the same ones again.

use loam_objects::ObjectId;
use mlua::{AnyUserData, Function, IntoLua, Lua, Result as LuaResult, Table, Value as LuaValue};

use super::handles::ObjectHandle;
use crate::turns::MAX_SEEN;

/// An object as an argument or a result.
pub(super) struct HandleOf(pub ObjectId);

pub(super) struct HandleCache {
    /// The handles that are lent: first that of the call's own object, and then of those that it sees.
    spares: Vec<AnyUserData>,
    /// The objects that the first of `spares` stand for just now.
    lent: Vec<ObjectId>,
    /// The same as `spares`, for `table.move` to copy at once.
    spares_table: Table,
    copy: Function,
    /// The handles of all other objects, for as long as a script holds them.
    others: Table,
}

impl HandleCache {
    pub fn install(lua: &Lua) -> LuaResult<()> {
        let spares = (0..=MAX_SEEN).map(|_| lua.create_userdata(ObjectHandle(0)));
        let spares = spares.collect::<LuaResult<Vec<_>>>()?;
        let spares_table = lua.create_sequence_from(&spares)?;
        let copy = lua.globals().get::<Table>("table")?.get("move")?;
        let others = lua.create_table()?;
        others.set_metatable(Some(lua.create_table_from([("__mode", "v")])?))?;
        lua.set_app_data(Self { spares, lent: Vec::new(), spares_table, copy, others });
        Ok(())
    }

    /// Has the spare handles stand for `own` and up to [`MAX_SEEN`] objects that are `seen`, during `call`.
    pub fn lend<T>(lua: &Lua, own: ObjectId, seen: &[ObjectId], call: impl FnOnce() -> T) -> T {
        let cache = || lua.app_data_mut::<Self>().expect(INSTALLED);
        let mut before = cache();
        let Self { spares, lent, .. } = &mut *before;
        lent.push(own);
        lent.extend(seen);
        for (spare, &id) in spares.iter().zip(&*lent) {
            *spare.borrow_mut().expect("no script is running") = ObjectHandle(id);
        }
        drop(before);
        let result = call();
        cache().lent.clear();
        result
    }

    /// A new array of the handles that are lent for the objects that are seen.
    pub fn seen(lua: &Lua) -> LuaResult<Table> {
        let cache = lua.app_data_ref::<Self>().expect(INSTALLED);
        let array = lua.create_table_with_capacity(cache.lent.len() - 1, 0)?;
        cache.copy.call((&cache.spares_table, 2, cache.lent.len(), 1, array))
    }
}

const INSTALLED: &str = "a sandbox has one from the start";

impl IntoLua for HandleOf {
    fn into_lua(self, lua: &Lua) -> LuaResult<LuaValue> {
        let (cache, id) = (lua.app_data_ref::<HandleCache>().expect(INSTALLED), self.0);
        if let Some(index) = cache.lent.iter().position(|&it| it == id) {
            return Ok(LuaValue::UserData(cache.spares[index].clone()));
        }
        let mut handle: LuaValue = cache.others.raw_get(id)?;
        if handle.is_nil() {
            handle = ObjectHandle(id).into_lua(lua)?;
            cache.others.raw_set(id, &handle)?;
        }
        Ok(handle)
    }
}
