//! Which thread may use which of Loam's objects.
//!
//! gdext counts an object's borrows with no lock, so only one thread at a time may bind it.
//! `entry` asks for a [`Permit`] before it lets any call from Godot through. Rust code that binds
//! a resource gets its permit with [`Locked::locked`].

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use godot::obj::bounds::DeclUser;
use godot::obj::{Bounds, GdMut, GdRef};
use godot::prelude::*;
use parking_lot::{ArcReentrantMutexGuard, Mutex, RawMutex, RawThreadId, ReentrantMutex};
use rustc_hash::FxHashMap;

thread_local! {
    static IS_MAIN: Cell<bool> = const { Cell::new(false) };
}

static ACCESS_BY_ID: LazyLock<Mutex<FxHashMap<InstanceId, Arc<Access>>>> =
    LazyLock::new(Mutex::default);

/// Notes that the calling thread is Godot's main one.
pub fn mark_as_main() {
    IS_MAIN.set(true);
}

#[inline]
pub fn is_main() -> bool {
    IS_MAIN.get()
}

/// The threads that the objects of a class are for.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// Any thread, one at a time.
    AnyThread,
    /// The main thread, from when that first uses the object. Until then another may set it up,
    /// as when a scene is instantiated in the background.
    MainThread,
}

/// The rule and the lock of one object.
pub struct Access {
    sharing: Sharing,
    /// Whether the main thread has the object to itself, and so takes no lock. That is for good.
    is_claimed: AtomicBool,
    lock: Arc<ReentrantMutex<()>>,
}

/// The right to bind an object, for as long as it is held.
pub struct Permit {
    _guard: Option<ArcReentrantMutexGuard<RawMutex, RawThreadId, ()>>,
}

impl Access {
    /// Starts to keep track of a new object. Call [`Self::forget`] when that is freed.
    pub fn track(id: InstanceId, sharing: Sharing) -> Arc<Self> {
        let is_claimed = AtomicBool::new(sharing == Sharing::MainThread && is_main());
        let access = Arc::new(Self { sharing, is_claimed, lock: Arc::default() });
        ACCESS_BY_ID.lock().insert(id, access.clone());
        access
    }

    pub fn forget(id: InstanceId) {
        ACCESS_BY_ID.lock().remove(&id);
    }

    /// `None` for an object that is not of one of Loam's classes.
    pub fn of(id: InstanceId) -> Option<Arc<Self>> {
        ACCESS_BY_ID.lock().get(&id).cloned()
    }

    /// Whether only the main thread may use the object.
    #[inline]
    pub fn is_claimed(&self) -> bool {
        self.is_claimed.load(Ordering::Relaxed)
    }

    /// Waits until no other thread is using the object. `None` if this thread may not use it.
    #[inline]
    pub fn permit(&self) -> Option<Permit> {
        if self.is_claimed() {
            return is_main().then_some(Permit { _guard: None });
        }
        let guard = self.lock.lock_arc();
        if self.sharing == Sharing::MainThread && is_main() {
            self.is_claimed.store(true, Ordering::Relaxed);
            return Some(Permit { _guard: None });
        }
        // The main thread may have claimed it while this one waited.
        (!self.is_claimed()).then_some(Permit { _guard: Some(guard) })
    }
}

/// Binding for resources, which a script may be using on another thread.
pub trait Locked<T: GodotClass> {
    /// As `bind`, once no other thread is using the resource.
    fn locked(&self) -> LockedBind<GdRef<'_, T>>;
    /// As `bind_mut`, once no other thread is using the resource.
    fn locked_mut(&mut self) -> LockedBind<GdMut<'_, T>>;
}

/// A bound resource, which other threads wait for.
pub struct LockedBind<Bind> {
    // Declared first so that it is dropped first.
    bind: Bind,
    _permit: Option<Permit>,
}

impl<T: Inherits<Resource> + Bounds<Declarer = DeclUser>> Locked<T> for Gd<T> {
    fn locked(&self) -> LockedBind<GdRef<'_, T>> {
        let permit = Access::of(self.instance_id()).and_then(|access| access.permit());
        LockedBind { bind: self.bind(), _permit: permit }
    }

    fn locked_mut(&mut self) -> LockedBind<GdMut<'_, T>> {
        let permit = Access::of(self.instance_id()).and_then(|access| access.permit());
        LockedBind { bind: self.bind_mut(), _permit: permit }
    }
}

impl<Bind: Deref> Deref for LockedBind<Bind> {
    type Target = Bind::Target;

    fn deref(&self) -> &Self::Target {
        &self.bind
    }
}

impl<Bind: DerefMut> DerefMut for LockedBind<Bind> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.bind
    }
}
