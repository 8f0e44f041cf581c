//! Lets a call to a method or a property through only on a thread that may make it.

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use godot::classes::ClassDb;
use godot::prelude::*;
use godot::sys::{
    GDExtensionCallError as CallError, GDExtensionClassInstancePtr as InstancePtr,
    GDExtensionClassMethodCall, GDExtensionClassMethodInfo as MethodInfo,
    GDExtensionClassMethodPtrCall, GDExtensionConstObjectPtr as ObjectPtr,
    GDExtensionConstTypePtr as ConstTypePtr, GDExtensionConstVariantPtr as ConstVariantPtr,
    GDExtensionTypePtr as TypePtr, GDExtensionVariantPtr as VariantPtr, interface_fn,
};

use super::instances::{Class, Instance};
use super::refusal::{self, ResultType};
use crate::threads::{self, Access, Permit, Sharing};

/// The methods of resources that read textures back. On another thread that waits for the main
/// one, which may well be waiting for that thread.
const MAIN_THREAD_METHODS: [&str; 3] = ["add_folder", "create_mesh", "create_thumbnail"];

/// One method of a class, as gdext registered it.
pub struct Method {
    class: &'static Class,
    name: String,
    call: GDExtensionClassMethodCall,
    call_typed: GDExtensionClassMethodPtrCall,
    userdata: *mut c_void,
    result: ResultType,
    /// Whether its first argument is a `LoamWorld`.
    takes_world: bool,
    /// Found on first use, since a class's properties are registered after its methods.
    is_for_any_thread: OnceLock<bool>,
}

impl Method {
    /// Notes a method that gdext is registering, and gives the description that Godot is to have.
    ///
    /// # Safety
    /// The pointers in `gdext` are valid.
    pub unsafe fn guard(class: &'static Class, gdext: MethodInfo) -> MethodInfo {
        // SAFETY: by this function's contract. gdext describes a result even if there is none.
        let method = unsafe {
            Self {
                class,
                name: (*gdext.name.cast::<StringName>()).to_string(),
                call: gdext.call_func,
                call_typed: gdext.ptrcall_func,
                userdata: gdext.method_userdata,
                result: ResultType::new(&*gdext.return_value_info),
                takes_world: gdext.argument_count > 0
                    && *(*gdext.arguments_info).class_name.cast::<StringName>() == "LoamWorld",
                is_for_any_thread: OnceLock::new(),
            }
        };
        MethodInfo {
            method_userdata: Box::into_raw(Box::new(method)).cast(),
            call_func: gdext.call_func.and(Some(call)),
            ptrcall_func: gdext.ptrcall_func.and(Some(call_typed)),
            ..gdext
        }
    }

    /// gdext's pointer for `instance` and the right to use that, or `None` if this thread may not
    /// make the call. `world` gives the first argument, and is asked only if that is a world.
    ///
    /// # Safety
    /// `instance` is what Godot was given for an object, or null for a static method.
    #[inline]
    unsafe fn admit(
        &self,
        instance: InstancePtr,
        world: impl FnOnce() -> Option<InstanceId>,
    ) -> Option<(InstancePtr, Option<Permit>)> {
        if instance.is_null() {
            return Some((ptr::null_mut(), None));
        }
        // SAFETY: by this function's contract.
        let Instance { gdext, access, .. } = unsafe { Instance::at(instance) };
        match threads::is_main() {
            // All that `get_block` and `set_block` pay.
            true if access.is_claimed() => Some((*gdext, None)),
            false if !self.admits_other_threads(world) => None,
            _ => Some((*gdext, Some(access.permit()?))),
        }
    }

    #[cold]
    fn admits_other_threads(&self, world: impl FnOnce() -> Option<InstanceId>) -> bool {
        let is_for_any_thread = *self.is_for_any_thread.get_or_init(|| match self.class.sharing {
            Sharing::AnyThread => !MAIN_THREAD_METHODS.contains(&&*self.name),
            Sharing::MainThread => self.is_accessor(),
        });
        // A node goes on to use the world that it is given.
        let world = || self.takes_world.then(world).flatten().and_then(Access::of);
        is_for_any_thread && !world().is_some_and(|world| world.is_claimed())
    }

    /// Whether the method gets or sets a property.
    fn is_accessor(&self) -> bool {
        let (classes, class) = (ClassDb::singleton(), &StringName::from(&self.class.name));
        let properties = classes.class_get_property_list_ex(class).no_inheritance(true).done();
        properties.iter_shared().any(|property| {
            let name = &StringName::from(&property.at("name").stringify());
            let mut classes = classes.clone();
            classes.class_get_property_getter(class, name) == self.name.as_str()
                || classes.class_get_property_setter(class, name) == self.name.as_str()
        })
    }

    /// Logs the error, and gives what the call is to return.
    #[cold]
    fn refuse(&self) -> Variant {
        refusal::report(&self.class.name, &self.name);
        self.result.stand_in()
    }
}

unsafe extern "C" fn call(
    method: *mut c_void,
    instance: InstancePtr,
    arguments: *const ConstVariantPtr,
    count: i64,
    result: VariantPtr,
    error: *mut CallError,
) {
    // SAFETY: Godot passes the pointers that it was given, and variants for the rest.
    unsafe {
        let method = &*method.cast::<Method>();
        let world = || (count > 0).then(|| (*(*arguments).cast::<Variant>()).object_id())?;
        match (method.call, method.admit(instance, world)) {
            (Some(call), Some((instance, _permit))) => {
                call(method.userdata, instance, arguments, count, result, error);
            }
            _ => *result.cast::<Variant>() = method.refuse(),
        }
    }
}

unsafe extern "C" fn call_typed(
    method: *mut c_void,
    instance: InstancePtr,
    arguments: *const ConstTypePtr,
    result: TypePtr,
) {
    // SAFETY: Godot passes the pointers that it was given, and values of the registered types. An
    // object comes as the address of its pointer, and either may be null.
    unsafe {
        let method = &*method.cast::<Method>();
        let world = || {
            let world = *(*arguments).cast::<ObjectPtr>().as_ref().filter(|it| !it.is_null())?;
            InstanceId::try_from_i64(interface_fn!(object_get_instance_id)(world) as i64)
        };
        match (method.call_typed, method.admit(instance, world)) {
            (Some(call), Some((instance, _permit))) => {
                call(method.userdata, instance, arguments, result);
            }
            _ => method.result.write(method.refuse(), result),
        }
    }
}
