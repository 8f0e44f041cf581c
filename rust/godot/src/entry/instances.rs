//! Stands between Godot and each object's Rust part, to keep out threads that may not use it.
//!
//! Godot is given an [`Instance`] in place of gdext's pointer, and the functions here in place of
//! gdext's callbacks. `methods.rs` does the same for methods and properties. Those are what scripts
//! call, so those report a wrong thread, and the callbacks here mostly just do nothing.

use std::ffi::c_void;
use std::mem::transmute;
use std::ptr;
use std::sync::Arc;

use godot::classes::notify::ObjectNotification;
use godot::global::Error;
use godot::prelude::*;
use godot::sys::{
    GDExtensionBool as Bool, GDExtensionClassInstancePtr as InstancePtr,
    GDExtensionConstStringNamePtr as NamePtr, GDExtensionConstTypePtr as ConstTypePtr,
    GDExtensionConstVariantPtr as ConstVariantPtr, GDExtensionObjectPtr as ObjectPtr,
    GDExtensionPropertyInfo as PropertyInfo, GDExtensionStringPtr as StringPtr,
    GDExtensionTypePtr as TypePtr, GDExtensionVariantPtr as VariantPtr, interface_fn,
};
use parking_lot::RwLock;

use super::{ClassInfo, refusal};
use crate::threads::{Access, Sharing};

/// The engine's classes whose subclasses any thread may use.
const SHARED_BASES: [&str; 3] = ["Resource", "ResourceFormatLoader", "ResourceFormatSaver"];
/// Further classes that any thread may use: plain data, and the node that only defers a call.
const SHARED_CLASSES: [&str; 3] = ["LoamEdit", "LoamHit", "LoamHeartbeat"];

type Virtual = unsafe extern "C" fn(InstancePtr, *const ConstTypePtr, TypePtr);

static CLASSES: RwLock<Vec<&'static Class>> = RwLock::new(Vec::new());

/// One of Loam's classes, as gdext registered it.
pub struct Class {
    pub name: String,
    pub sharing: Sharing,
    /// Equal `StringName`s share one address, and Godot keeps a class's name alive.
    name_address: usize,
    is_multiplayer_peer: bool,
    gdext: ClassInfo,
}

// SAFETY: a `Class` never changes, and of gdext's description only the functions are used.
unsafe impl Sync for Class {}

/// What Godot holds as an object's Rust part.
pub struct Instance {
    pub gdext: InstancePtr,
    pub access: Arc<Access>,
    id: InstanceId,
    class: &'static Class,
}

impl Class {
    /// Notes a class that gdext is registering, and gives the description that Godot is to have.
    ///
    /// # Safety
    /// `name` and `base` point to `StringName`s.
    pub unsafe fn guard(name: NamePtr, base: NamePtr, gdext: ClassInfo) -> ClassInfo {
        // SAFETY: by this function's contract.
        let (name_address, [name, base]) = unsafe {
            (*name.cast(), [name, base].map(|it| (*it.cast::<StringName>()).to_string()))
        };
        let is_shared = SHARED_BASES.contains(&&*base) || SHARED_CLASSES.contains(&&*name);
        let class: &Self = Box::leak(Box::new(Self {
            name,
            sharing: if is_shared { Sharing::AnyThread } else { Sharing::MainThread },
            name_address,
            is_multiplayer_peer: base == "MultiplayerPeerExtension",
            gdext,
        }));
        CLASSES.write().push(class);
        ClassInfo {
            set_func: gdext.set_func.and(Some(set)),
            get_func: gdext.get_func.and(Some(get)),
            get_property_list_func: gdext.get_property_list_func.and(Some(list_properties)),
            free_property_list_func: gdext.free_property_list_func.and(Some(free_property_list)),
            property_can_revert_func: gdext.property_can_revert_func.and(Some(can_revert)),
            property_get_revert_func: gdext.property_get_revert_func.and(Some(get_revert)),
            validate_property_func: gdext.validate_property_func.and(Some(validate)),
            to_string_func: gdext.to_string_func.and(Some(to_string)),
            reference_func: gdext.reference_func.and(Some(reference)),
            unreference_func: gdext.unreference_func.and(Some(unreference)),
            // Every node needs this one, since entering the tree makes it the main thread's.
            notification_func: Some(notify),
            free_instance_func: Some(free),
            get_virtual_func: None,
            get_virtual_call_data_func: Some(find_virtual),
            call_virtual_with_data_func: Some(call_virtual),
            class_userdata: ptr::from_ref(class).cast_mut().cast(),
            // It serves hot reloading, which Loam has off.
            recreate_instance_func: None,
            ..gdext
        }
    }

    /// # Safety
    /// `name` points to a `StringName`.
    pub unsafe fn named(name: NamePtr) -> Option<&'static Self> {
        // SAFETY: a `StringName` is one pointer.
        let address: usize = unsafe { *name.cast() };
        CLASSES.read().iter().copied().find(|class| class.name_address == address)
    }
}

impl Instance {
    /// What Godot is to hold in place of the pointer `gdext`.
    ///
    /// # Safety
    /// The arguments are those that gdext gives to `object_set_instance`.
    pub unsafe fn wrap(object: ObjectPtr, class: NamePtr, gdext: InstancePtr) -> InstancePtr {
        // SAFETY: by this function's contract.
        let (class, id) =
            unsafe { (Class::named(class), interface_fn!(object_get_instance_id)(object)) };
        let Some(class) = class else { return gdext };
        let id = InstanceId::from_i64(id as i64);
        let access = Access::track(id, class.sharing);
        Box::into_raw(Box::new(Self { gdext, access, id, class })).cast()
    }

    /// # Safety
    /// `instance` is from [`Self::wrap`]. A call into gdext may free it, so do not use it after one.
    #[inline]
    pub unsafe fn at<'a>(instance: InstancePtr) -> &'a Self {
        // SAFETY: by this function's contract.
        unsafe { &*instance.cast() }
    }
}

/// Defines callbacks that go on to gdext's if this thread may use the object, and otherwise give
/// the answer of a class that has no such callback.
macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $field:ident or $no:expr;)*) => {$(
        unsafe extern "C" fn $name(instance: InstancePtr, $($argument: $type),*) -> $result {
            // SAFETY: Godot passes what it was given for the object, and the rest goes on as it is.
            unsafe {
                let Instance { gdext, access, class, .. } = Instance::at(instance);
                match (class.gdext.$field, access.permit()) {
                    (Some(callback), Some(_permit)) => callback(*gdext, $($argument),*),
                    _ => $no,
                }
            }
        }
    )*};
}

forward! {
    set(name: NamePtr, value: ConstVariantPtr) -> Bool = set_func or 0;
    get(name: NamePtr, value: VariantPtr) -> Bool = get_func or 0;
    list_properties(count: *mut u32) -> *const PropertyInfo = get_property_list_func or {
        *count = 0;
        ptr::dangling()
    };
    free_property_list(list: *const PropertyInfo, count: u32) -> () = free_property_list_func or ();
    can_revert(name: NamePtr) -> Bool = property_can_revert_func or 0;
    get_revert(name: NamePtr, value: VariantPtr) -> Bool = property_get_revert_func or 0;
    validate(property: *mut PropertyInfo) -> Bool = validate_property_func or 0;
    to_string(is_valid: *mut Bool, text: StringPtr) -> () = to_string_func or *is_valid = 0;
}

// These two bind nothing, so that passing a resource about never waits for its lock.
unsafe extern "C" fn reference(instance: InstancePtr) {
    // SAFETY: Godot passes what it was given for the object.
    unsafe {
        let Instance { gdext, class, .. } = Instance::at(instance);
        if let Some(reference) = class.gdext.reference_func {
            reference(*gdext);
        }
    }
}

unsafe extern "C" fn unreference(instance: InstancePtr) {
    // SAFETY: Godot passes what it was given for the object.
    unsafe {
        let Instance { gdext, class, .. } = Instance::at(instance);
        if let Some(unreference) = class.gdext.unreference_func {
            unreference(*gdext);
        }
    }
}

unsafe extern "C" fn notify(instance: InstancePtr, what: i32, is_reversed: Bool) {
    // SAFETY: Godot passes what it was given for the object.
    unsafe {
        let Instance { gdext, access, id, class } = Instance::at(instance);
        match (access.permit(), class.gdext.notification_func) {
            (Some(_permit), Some(notify)) => notify(*gdext, what, is_reversed),
            (None, _) if what == i32::from(ObjectNotification::PREDELETE) => {
                free_on_main_thread(*id);
            }
            _ => {}
        }
    }
}

/// Puts off the freeing of a node that is the main thread's, as a world must save as it goes.
/// For one in the tree, Godot itself refuses with an error.
fn free_on_main_thread(id: InstanceId) {
    if let Ok(mut node) = Gd::<Node>::try_from_instance_id(id)
        && !node.is_inside_tree()
    {
        node.cancel_free();
        node.call_deferred("free", &[]);
    }
}

unsafe extern "C" fn free(_class: *mut c_void, instance: InstancePtr) {
    // SAFETY: Godot passes what it was given for the object, and never uses that again.
    unsafe {
        let Instance { gdext, id, class, .. } = *Box::from_raw(instance.cast());
        Access::forget(id);
        if let Some(free) = class.gdext.free_instance_func {
            free(class.gdext.class_userdata, gdext);
        }
    }
}

unsafe extern "C" fn find_virtual(class: *mut c_void, name: NamePtr, hash: u32) -> *mut c_void {
    // SAFETY: Godot passes the `class_userdata` that it was given.
    unsafe {
        let gdext = &(*class.cast::<Class>()).gdext;
        let found = gdext.get_virtual_func.and_then(|find| find(gdext.class_userdata, name, hash));
        found.map_or(ptr::null_mut(), |function| function as *mut c_void)
    }
}

unsafe extern "C" fn call_virtual(
    instance: InstancePtr,
    name: NamePtr,
    function: *mut c_void,
    arguments: *const ConstTypePtr,
    result: TypePtr,
) {
    // SAFETY: `function` is from `find_virtual`, and the rest is as that expects it.
    unsafe {
        let Instance { gdext, access, class, .. } = Instance::at(instance);
        if let Some(_permit) = access.permit() {
            return transmute::<*mut c_void, Virtual>(function)(*gdext, arguments, result);
        }
        let name = (*name.cast::<StringName>()).to_string();
        refusal::report(&class.name, name.trim_start_matches('_'));
        if class.is_multiplayer_peer && !result.is_null() {
            answer_for_peer(&name, result);
        }
    }
}

/// Godot leaves a virtual method's number or boolean uninitialised, and does not say which it is.
///
/// # Safety
/// `result` is for the result of `MultiplayerPeerExtension`'s method `name`.
unsafe fn answer_for_peer(name: &str, result: TypePtr) {
    // SAFETY: all of those methods give an integer, but for the booleans and the one array here.
    unsafe {
        match name {
            "_get_packet_script" => {}
            _ if name.starts_with("_is_") => *result.cast::<Bool>() = 0,
            "_get_packet" | "_put_packet" | "_put_packet_script" => {
                *result.cast::<i64>() = Error::ERR_UNAVAILABLE.ord().into();
            }
            _ => *result.cast::<i64>() = 0,
        }
    }
}
