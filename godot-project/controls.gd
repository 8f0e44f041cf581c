class_name DemoControls
extends RefCounted
## What the keys are called. It all comes from the input map, so it is true after any change there.

const MOUSE_NAMES: Dictionary[MouseButton, String] = {
	MOUSE_BUTTON_LEFT: "Left click",
	MOUSE_BUTTON_RIGHT: "Right click",
	MOUSE_BUTTON_MIDDLE: "Middle click",
	MOUSE_BUTTON_WHEEL_UP: "Wheel up",
	MOUSE_BUTTON_WHEEL_DOWN: "Wheel down",
}


## Whether the chat or a menu has the keyboard. Input.is_action_pressed takes no notice of that.
static func are_taken(viewport: Viewport) -> bool:
	return viewport.gui_get_focus_owner() != null


## The game's own actions, without Godot's.
static func actions() -> Array[StringName]:
	return InputMap.get_actions().filter(func(it: String) -> bool: return not it.begins_with("ui_"))


## Such as "Ctrl or C".
static func keys_of(action: StringName) -> String:
	var names: Array = InputMap.action_get_events(action).map(_name_of)
	if names.size() > 3:
		return "%s to %s" % [names[0], names[-1]]
	return " or ".join(names) if not names.is_empty() else "No key"


## Such as "F fly   T pass time", from each action and what it does.
static func hints(meanings: Dictionary[StringName, String]) -> String:
	var parts: PackedStringArray = []
	for action: StringName in meanings:
		parts.append("%s %s" % [keys_of(action).get_slice(" or ", 0), meanings[action]])
	return "   ".join(parts)


static func _name_of(event: InputEvent) -> String:
	if event is InputEventMouseButton:
		return MOUSE_NAMES.get(event.button_index, event.as_text())
	var key: InputEventKey = event as InputEventKey
	if key == null or key.physical_keycode == KEY_NONE:
		return event.as_text()
	# A physical key is a place on the keyboard: W is labelled Z on a French one.
	var label: Key = key.physical_keycode
	if DisplayServer.get_name() != "headless":
		label = DisplayServer.keyboard_get_keycode_from_physical(label)
	return OS.get_keycode_string(label | key.get_modifiers_mask()).replace("Kp ", "Keypad ")
