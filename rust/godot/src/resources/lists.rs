//! Typed arrays as properties.

use godot::meta::Element;
use godot::prelude::*;

/// An exported list of resources. The inspector adds entries as null.
pub type List<T> = Array<Option<Gd<T>>>;

/// For `on_set`: takes an untyped array of the right things, as Godot's own classes do. Returns
/// false for any other value, which the ordinary setter then takes or refuses.
pub fn assign_untyped<T: Element + FromGodot>(list: &mut Array<T>, value: &Variant) -> bool {
    let untyped = value.try_to::<VarArray>().ok();
    let typed =
        untyped.and_then(|array| array.iter_shared().map(|it| it.try_to::<T>().ok()).collect());
    typed.map(|typed| *list = typed).is_some()
}

/// The body of an `on_set` that offers [`assign_untyped`] to each of these fields.
macro_rules! assign_lists {
    ($this:ident, $property:ident, $value:ident: $($field:ident),+) => {
        $($property == stringify!($field) && $crate::resources::assign_untyped(&mut $this.$field, &$value))||+
    };
}
pub(crate) use assign_lists;
