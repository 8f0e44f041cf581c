//! Loading the library, with hooks on some of what gdext asks of Godot.
//!
//! Classes, methods and objects are registered behind guards, which keep out the wrong threads.
//!
//! gdext cannot derive one extension class from another, though Godot can. So the generators are
//! plain resources to gdext, and their parent is changed as they are registered. That is sound
//! because the parent is abstract and has no members: no call ever takes an instance for one.
//!
//! gdext also warns in every exported game that the library holds its help texts. One library serves
//! both the editor and the game, so that is intended, and the warning is dropped on its way out. And it
//! files the help of a renamed property under the Rust name, which is put right on the way too.

#![expect(unsafe_code, reason = "this is the C interface between Godot and gdext")]

mod instances;
mod methods;
mod refusal;

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use godot::prelude::*;
use godot::sys::{
    GDExtensionBool, GDExtensionClassCreationInfo4 as ClassInfo, GDExtensionClassCreationInfo6,
    GDExtensionClassInstancePtr as InstancePtr, GDExtensionClassLibraryPtr as Library,
    GDExtensionClassMethodInfo as MethodInfo, GDExtensionConstStringNamePtr as NamePtr,
    GDExtensionInitialization, GDExtensionInterfaceFunctionPtr as Function,
    GDExtensionInterfaceGetProcAddress as GetProcAddress, GDExtensionObjectPtr as ObjectPtr,
};

use self::instances::{Class, Instance};
use self::methods::Method;
use crate::resources::LoamLuauLoader;
use crate::{log, stop_signals, threads};

const PARENT: &str = "LoamGenerator";
const CHILDREN: [&str; 6] = [
    "LoamFlatGenerator",
    "LoamFormulaGenerator",
    "LoamLuauGenerator",
    "LoamHeightmapGenerator",
    "LoamScriptGenerator",
    "LoamTerrainGenerator",
];
/// What gdext registers classes with when it is built for Godot 4.6, and for 4.7.
const REGISTER_4_6: &str = "classdb_register_extension_class4";
const REGISTER_4_7: &str = "classdb_register_extension_class6";
const REGISTER_METHOD: &str = "classdb_register_extension_class_method";
const SET_INSTANCE: &str = "object_set_instance";
const UNREGISTER: &str = "classdb_unregister_extension_class";
const HELP_WARNING_ID: &str = "RegisterDocsInExport";

/// Properties whose names Rust reserves. gdext files their help under those of their fields, which end in `_`.
const RESERVED_NAMES: [&str; 2] = ["type", "where"];

type RegisterClass = unsafe extern "C" fn(Library, NamePtr, NamePtr, *const ClassInfo);
type RegisterMethod = unsafe extern "C" fn(Library, NamePtr, *const MethodInfo);
type SetInstance = unsafe extern "C" fn(ObjectPtr, NamePtr, InstancePtr);
type UnregisterClass = unsafe extern "C" fn(Library, NamePtr);
type Warn = unsafe extern "C" fn(*const c_char, *const c_char, *const c_char, i32, GDExtensionBool);
type LoadHelp = unsafe extern "C" fn(*const c_char, i64);

static ENGINE_LOOKUP: OnceLock<GetProcAddress> = OnceLock::new();
/// The engine's `REGISTER_4_6` and `REGISTER_4_7`.
static ENGINE_REGISTER: [OnceLock<RegisterClass>; 2] = [const { OnceLock::new() }; 2];
static ENGINE_REGISTER_METHOD: OnceLock<RegisterMethod> = OnceLock::new();
static ENGINE_SET_INSTANCE: OnceLock<SetInstance> = OnceLock::new();
static ENGINE_UNREGISTER: OnceLock<UnregisterClass> = OnceLock::new();
static ENGINE_WARN: OnceLock<Warn> = OnceLock::new();
static ENGINE_LOAD_HELP: OnceLock<LoadHelp> = OnceLock::new();
/// How many of `LoamGenerator` and its subclasses are registered. gdext registers in any order, so
/// the parent comes with the first of them and goes with the last.
static FAMILY_SIZE: AtomicUsize = AtomicUsize::new(0);

// One hook serves both versions, whose descriptions of a class have the same fields.
const _: () = assert!(size_of::<ClassInfo>() == size_of::<GDExtensionClassCreationInfo6>());

struct Loam;

// SAFETY: Loam's own threads never call the engine, and each world joins them when it closes, which
// is before the library is unloaded. Godot's other threads are held to the rules of `threads.rs`.
#[gdextension(entry_symbol = gdext_init)]
unsafe impl ExtensionLibrary for Loam {
    fn on_stage_init(stage: InitStage) {
        match stage {
            InitStage::Scene => {
                log::install();
                check_hooks();
                LoamLuauLoader::install();
            }
            InitStage::MainLoop => stop_signals::catch(),
            _ => {}
        }
    }

    fn on_main_loop_frame() {
        log::print_waiting();
        stop_signals::quit_if_requested();
    }

    fn on_stage_deinit(stage: InitStage) {
        log::print_waiting();
        if stage == InitStage::Scene {
            stop_signals::release();
            LoamLuauLoader::remove();
        }
    }
}

/// Fails the start-up unless the classes went through the hooks, as they would not with a gdext
/// that calls functions of other names. gdext prints the message, and quits unless in the editor.
fn check_hooks() {
    let missed = if FAMILY_SIZE.load(Ordering::Relaxed) != 1 + CHILDREN.len() {
        REGISTER_4_6
    } else if ENGINE_REGISTER_METHOD.get().is_none() {
        REGISTER_METHOD
    } else if ENGINE_SET_INSTANCE.get().is_none() {
        SET_INSTANCE
    } else if ENGINE_UNREGISTER.get().is_none() {
        UNREGISTER
    } else {
        return;
    };
    godot_ffi::defer_startup_fatal!(
        "This build of Loam cannot register its classes: gdext did not use the hook on `{missed}`. \
         Build Loam with the gdext version in its Cargo.lock and the `api-4-6` or `api-4-7` \
         feature, or update the hooks in rust/godot/src/entry."
    );
}

/// The entry symbol that `loam.gdextension` names.
#[unsafe(no_mangle)]
unsafe extern "C" fn loam_init(
    lookup: GetProcAddress,
    library: Library,
    initialization: *mut GDExtensionInitialization,
) -> GDExtensionBool {
    threads::mark_as_main();
    ENGINE_LOOKUP.get_or_init(|| lookup);
    // SAFETY: these are Godot's own arguments, and `look_up` answers as its function does.
    unsafe { gdext_init(Some(look_up), library, initialization) }
}

unsafe extern "C" fn look_up(name: *const c_char) -> Function {
    type Untyped = unsafe extern "C" fn();
    // SAFETY: gdext passes a C string, and each function has the signature that its name has in
    // `gdextension_interface.h`.
    unsafe {
        let function = (*ENGINE_LOOKUP.get()?)?(name)?;
        Some(match CStr::from_ptr(name).to_str().unwrap_or_default() {
            REGISTER_4_6 => {
                ENGINE_REGISTER[0].get_or_init(|| transmute::<Untyped, RegisterClass>(function));
                transmute::<RegisterClass, Untyped>(register::<0>)
            }
            REGISTER_4_7 => {
                ENGINE_REGISTER[1].get_or_init(|| transmute::<Untyped, RegisterClass>(function));
                transmute::<RegisterClass, Untyped>(register::<1>)
            }
            REGISTER_METHOD => {
                ENGINE_REGISTER_METHOD
                    .get_or_init(|| transmute::<Untyped, RegisterMethod>(function));
                transmute::<RegisterMethod, Untyped>(register_method)
            }
            SET_INSTANCE => {
                ENGINE_SET_INSTANCE.get_or_init(|| transmute::<Untyped, SetInstance>(function));
                transmute::<SetInstance, Untyped>(set_instance)
            }
            UNREGISTER => {
                ENGINE_UNREGISTER.get_or_init(|| transmute::<Untyped, UnregisterClass>(function));
                transmute::<UnregisterClass, Untyped>(unregister)
            }
            "print_warning" => {
                ENGINE_WARN.get_or_init(|| transmute::<Untyped, Warn>(function));
                transmute::<Warn, Untyped>(warn)
            }
            "editor_help_load_xml_from_utf8_chars_and_len" => {
                ENGINE_LOAD_HELP.get_or_init(|| transmute::<Untyped, LoadHelp>(function));
                transmute::<LoadHelp, Untyped>(load_help)
            }
            _ => function,
        })
    }
}

unsafe extern "C" fn register<const VERSION: usize>(
    library: Library,
    class: NamePtr,
    base: NamePtr,
    info: *const ClassInfo,
) {
    let Some(register) = ENGINE_REGISTER[VERSION].get() else { return };
    let parent = StringName::from(PARENT);
    // SAFETY: the pointers are gdext's, or to values that outlive the call. An abstract class
    // needs none of the callbacks, so all zeroes is a valid description of one.
    unsafe {
        let name = &*class.cast::<StringName>();
        let info = &Class::guard(class, base, *info);
        if !is_generator(name) {
            return register(library, class, base, info);
        }
        if FAMILY_SIZE.fetch_add(1, Ordering::Relaxed) == 0 {
            let info = ClassInfo { is_abstract: 1, is_exposed: 1, ..std::mem::zeroed() };
            register(library, (&raw const parent).cast(), base, &info);
        }
        if *name != parent {
            register(library, class, (&raw const parent).cast(), info);
        }
    }
}

unsafe extern "C" fn register_method(library: Library, class: NamePtr, info: *const MethodInfo) {
    let Some(register) = ENGINE_REGISTER_METHOD.get() else { return };
    // SAFETY: the pointers are gdext's, and Godot copies the description before it returns.
    unsafe {
        let info = Class::named(class).map_or(*info, |class| Method::guard(class, *info));
        register(library, class, &info);
    }
}

unsafe extern "C" fn set_instance(object: ObjectPtr, class: NamePtr, instance: InstancePtr) {
    let Some(set_instance) = ENGINE_SET_INSTANCE.get() else { return };
    // SAFETY: the pointers are gdext's, and the class's callbacks expect a wrapped instance.
    unsafe { set_instance(object, class, Instance::wrap(object, class, instance)) }
}

unsafe extern "C" fn unregister(library: Library, class: NamePtr) {
    let Some(unregister) = ENGINE_UNREGISTER.get() else { return };
    let parent = StringName::from(PARENT);
    // SAFETY: the pointers are gdext's, or to a value that outlives the call.
    unsafe {
        let name = &*class.cast::<StringName>();
        if *name != parent {
            unregister(library, class);
        }
        if is_generator(name) && FAMILY_SIZE.fetch_sub(1, Ordering::Relaxed) == 1 {
            unregister(library, (&raw const parent).cast());
        }
    }
}

unsafe extern "C" fn warn(
    message: *const c_char,
    function: *const c_char,
    file: *const c_char,
    line: i32,
    notify_editor: GDExtensionBool,
) {
    let Some(warn) = ENGINE_WARN.get() else { return };
    // SAFETY: the arguments are gdext's, and `message` is a C string.
    unsafe {
        if !CStr::from_ptr(message).to_string_lossy().contains(HELP_WARNING_ID) {
            warn(message, function, file, line, notify_editor);
        }
    }
}

unsafe extern "C" fn load_help(xml: *const c_char, length: i64) {
    let Some(load_help) = ENGINE_LOAD_HELP.get() else { return };
    // SAFETY: gdext passes the bytes of a string, and Godot copies ours before it returns.
    unsafe {
        let xml = String::from_utf8_lossy(std::slice::from_raw_parts(xml.cast(), length as usize));
        let member = |name: &str| format!(r#"<member name="{name}""#);
        let refile = |xml: String, name| xml.replace(&member(&format!("{name}_")), &member(name));
        let xml = RESERVED_NAMES.into_iter().fold(xml.into_owned(), refile);
        load_help(xml.as_ptr().cast(), xml.len() as i64);
    }
}

fn is_generator(class: &StringName) -> bool {
    *class == PARENT || CHILDREN.iter().any(|child| class == child)
}
