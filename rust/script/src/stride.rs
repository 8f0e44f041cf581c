//! Checking the limits only every few steps, for scripts that are nearly all short loops.
//!
//! mlua's interrupt costs several times what such a step does. So a cheaper one goes in front, and passes only some on.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::OnceLock;

use mlua::{Lua, ffi};

/// The steps from one check to the next.
pub(crate) const STRIDE: u32 = 16;

type Interrupt = unsafe extern "C-unwind" fn(*mut ffi::lua_State, c_int);

/// It is the same function for every sandbox.
static MLUA_INTERRUPT: OnceLock<Interrupt> = OnceLock::new();

thread_local! {
    static UNCHECKED_STEPS: Cell<u32> = const { Cell::new(0) };
}

/// Has the interrupt that `lua` has been given called once in each stride.
#[expect(
    unsafe_code,
    reason = "mlua has no cheaper way to count steps, and the benchmark shows what this gains"
)]
pub(crate) fn install(lua: &Lua) -> mlua::Result<()> {
    unsafe extern "C-unwind" fn count(state: *mut ffi::lua_State, collector_phase: c_int) {
        if collector_phase < 0
            && UNCHECKED_STEPS.replace(UNCHECKED_STEPS.get() + 1) + 1 >= STRIDE
            && let Some(interrupt) = MLUA_INTERRUPT.get()
        {
            // SAFETY: it is called just as Luau would call it.
            unsafe { interrupt(state, collector_phase) };
            // A check that fails never gets here, so every further step fails too, whatever `pcall` catches.
            restart();
        }
    }
    // SAFETY: the callbacks live as long as the state, and nothing else is using them.
    unsafe {
        lua.exec_raw((), |state| {
            let own = (*ffi::lua_callbacks(state)).interrupt.replace(count);
            MLUA_INTERRUPT.get_or_init(|| own.expect("the sandbox has set one"));
        })
    }
}

/// Begins a stride, so that where the checks fall does not depend on earlier calls.
pub(crate) fn restart() {
    UNCHECKED_STEPS.set(0);
}
