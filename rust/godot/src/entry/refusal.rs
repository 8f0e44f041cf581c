//! What a script gets from a call on the wrong thread: one error, and a result that causes no more.

use std::ptr;

use godot::global::{Error, type_string};
use godot::prelude::*;
use godot::sys::{
    GDExtensionCallError as CallError, GDExtensionPropertyInfo as PropertyInfo,
    GDExtensionTypePtr as TypePtr, interface_fn,
};

use crate::completion::Completion;
use crate::log;

pub fn report(class: &str, method: &str) {
    log::error(
        &format!("{class}.{method}"),
        "it was called from another thread, and works only on the main thread: use call_deferred() \
         or set_deferred(), and keep the caller out of sub-thread process groups",
    );
}

/// The type that a method returns.
pub struct ResultType {
    kind: VariantType,
    is_error: bool,
    /// For a typed array, the name of its elements' type.
    element: String,
}

impl ResultType {
    /// # Safety
    /// The pointers in `info` are valid.
    pub unsafe fn new(info: &PropertyInfo) -> Self {
        // SAFETY: by this function's contract.
        let (class, hint) = unsafe {
            (&*info.class_name.cast::<StringName>(), &*info.hint_string.cast::<GString>())
        };
        let kind = VariantType::from_ord(info.type_);
        Self { kind, is_error: *class == "Error", element: hint.to_string() }
    }

    /// `ERR_UNAVAILABLE` where the type can carry that, and otherwise its null, zero or empty value.
    pub fn stand_in(&self) -> Variant {
        match self.kind {
            VariantType::NIL | VariantType::OBJECT => Variant::nil(),
            VariantType::INT if self.is_error => Error::ERR_UNAVAILABLE.to_variant(),
            VariantType::SIGNAL => Completion::finished(Error::ERR_UNAVAILABLE).to_variant(),
            VariantType::ARRAY if !self.element.is_empty() => empty_array_of(&self.element),
            kind => construct(kind, &[]),
        }
    }

    /// Puts a [`Self::stand_in`] where a typed call's result goes.
    ///
    /// # Safety
    /// `place` holds a value of this type.
    pub unsafe fn write(&self, mut stand_in: Variant, place: TypePtr) {
        // The place for an object or a variant is null already.
        if stand_in.is_nil() {
            return;
        }
        let kind = self.kind.ord();
        // SAFETY: `place` and `stand_in` are both of the type `kind`.
        unsafe {
            if let Some(destroy) = interface_fn!(variant_get_ptr_destructor)(kind) {
                destroy(place);
            }
            if let Some(convert) = interface_fn!(get_variant_to_type_constructor)(kind) {
                convert(place.cast(), (&raw mut stand_in).cast());
            }
        }
    }
}

/// `element` names a built-in type or a class.
fn empty_array_of(element: &str) -> Variant {
    let built_in = (0..VariantType::MAX.ord()).find(|&kind| type_string(kind.into()) == element);
    let (kind, class) = built_in.map_or((VariantType::OBJECT.ord(), element), |kind| (kind, ""));
    let class = StringName::from(class);
    construct(VariantType::ARRAY, vslice![VarArray::new(), kind, class, Variant::nil()])
}

/// Calls a constructor of a built-in type.
fn construct(kind: VariantType, arguments: &[Variant]) -> Variant {
    let arguments: Vec<_> = arguments.iter().map(|it| ptr::from_ref(it).cast()).collect();
    let (mut value, mut error) = (Variant::nil(), CallError { error: 0, argument: 0, expected: 0 });
    // SAFETY: the pointers are to variants that outlive the call, and nil needs no destructor.
    unsafe {
        interface_fn!(variant_construct)(
            kind.ord(),
            (&raw mut value).cast(),
            arguments.as_ptr(),
            arguments.len() as i32,
            &mut error,
        );
    }
    value
}
