//! The handles that objects' functions are called with.
//!
//! Making and collecting a handle for each object that one sees would be half the cost of thinking.
//! No script keeps anything from one call to the next, so each call is given the same ones again.

use loam_objects::ObjectId;
use mlua::{AnyUserData, AppDataRef, Function, Lua, Result as LuaResult, Table};

use super::handles::ObjectHandle;
use crate::turns::MAX_SEEN;

pub(super) struct SpareHandles {
    own: AnyUserData,
    seen: Vec<AnyUserData>,
    /// The same as `seen`, for `table.move` to copy at once.
    seen_table: Table,
    copy: Function,
}

impl SpareHandles {
    pub fn install(lua: &Lua) -> LuaResult<()> {
        let spare = || lua.create_userdata(ObjectHandle(0));
        let seen = (0..MAX_SEEN).map(|_| spare()).collect::<LuaResult<Vec<_>>>()?;
        let seen_table = lua.create_sequence_from(&seen)?;
        let copy = lua.globals().get::<Table>("table")?.get("move")?;
        lua.set_app_data(Self { own: spare()?, seen, seen_table, copy });
        Ok(())
    }

    pub fn of(lua: &Lua) -> AppDataRef<'_, Self> {
        lua.app_data_ref().expect("a sandbox has them from the start")
    }

    /// The handle of the object whose function is called.
    pub fn own(&self, id: ObjectId) -> LuaResult<AnyUserData> {
        *self.own.borrow_mut()? = ObjectHandle(id);
        Ok(self.own.clone())
    }

    /// A new array of the handles of up to [`MAX_SEEN`] objects.
    pub fn seen(&self, ids: &[ObjectId], lua: &Lua) -> LuaResult<Table> {
        for (handle, &id) in self.seen.iter().zip(ids) {
            *handle.borrow_mut()? = ObjectHandle(id);
        }
        let array = lua.create_table_with_capacity(ids.len(), 0)?;
        self.copy.call((&self.seen_table, 1, ids.len(), 1, array))
    }
}
