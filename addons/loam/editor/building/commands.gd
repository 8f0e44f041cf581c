@tool
extends RefCounted
## The tools and the actions, with their keys. Those follow GridMap's, and are in the editor's
## settings.

const PREFIX: String = "loam/"
const CONTROL: int = KEY_MASK_CMD_OR_CTRL

## Each has a name, an icon of the editor's and a key.
const TOOLS: Dictionary[StringName, Array] = {
	&"transform_tool": ["Move the Node", &"ToolMove", KEY_T],
	&"selection_tool": ["Select", &"ToolSelect", KEY_Q],
	&"erase_tool": ["Erase", &"Eraser", KEY_W],
	&"place_tool": ["Place", &"Edit", KEY_E],
	&"pick_tool": ["Pick", &"ColorPick", KEY_R],
	&"paint_tool": ["Paint", &"Paint", KEY_MASK_SHIFT | KEY_E],
	&"line_tool": ["Line", &"Line", KEY_L],
	&"box_tool": ["Box", &"Rectangle", KEY_B],
	&"brush_tool": ["Brush", &"SphereShape3D", KEY_MASK_SHIFT | KEY_B],
}
## These do nothing without a selection.
const SELECTION_ACTIONS: Dictionary[StringName, Array] = {
	&"fill": ["Fill", &"Bucket", KEY_Z],
	&"move": ["Move", &"ToolMove", KEY_X],
	&"duplicate": ["Duplicate", &"Duplicate", KEY_C],
	&"delete": ["Delete", &"Remove", KEY_V],
	&"restore": ["Restore the Land", &"Reload", KEY_MASK_SHIFT | KEY_V],
	&"copy": ["Copy", &"ActionCopy", CONTROL | KEY_C],
	&"cut": ["Cut", &"ActionCut", CONTROL | KEY_X],
	&"save_volume": ["Save as Volume…", &"Save", KEY_NONE],
	&"add_spawn": ["Add a Spawn", &"Marker3D", KEY_NONE],
	&"add_connector": ["Add a Connector", &"Instance", KEY_NONE],
}
const OTHER_ACTIONS: Dictionary[StringName, Array] = {
	&"paste": ["Paste", &"ActionPaste", CONTROL | KEY_V],
	&"paste_volume": ["Paste a Volume…", &"Load", KEY_NONE],
	&"rotate_x": ["Turn about X", &"RotateLeft", KEY_A],
	&"rotate_y": ["Turn about Y", &"ToolRotate", KEY_S],
	&"rotate_z": ["Turn about Z", &"RotateRight", KEY_D],
	&"mirror": ["Mirror", &"MirrorX", KEY_M],
	&"clear_rotation": ["Clear the Turn", &"Clear", KEY_MASK_SHIFT | KEY_S],
	&"lower": ["Lower", &"ArrowDown", KEY_1],
	&"raise": ["Raise", &"ArrowUp", KEY_3],
	&"cancel": ["Cancel", &"Close", KEY_ESCAPE],
}


static func register() -> void:
	var all: Dictionary = TOOLS.merged(SELECTION_ACTIONS).merged(OTHER_ACTIONS)
	for command: StringName in all:
		var keys: int = all[command][2]
		var shortcut: Shortcut = Shortcut.new()
		shortcut.resource_name = all[command][0]
		if keys != KEY_NONE:
			var key: InputEventKey = InputEventKey.new()
			# As GridMap's, the tools' keys go by their places on the keyboard.
			key.set(&"keycode" if keys & CONTROL else &"physical_keycode", keys & KEY_CODE_MASK)
			key.shift_pressed = keys & KEY_MASK_SHIFT
			key.command_or_control_autoremap = keys & CONTROL
			shortcut.events = [key]
		# Keys that the user has chosen are kept.
		EditorInterface.get_editor_settings().add_shortcut(PREFIX + command, shortcut)


static func shortcut_of(command: StringName) -> Shortcut:
	return EditorInterface.get_editor_settings().get_shortcut(PREFIX + command)


## The command that a key stands for, or "".
static func of(key: InputEventKey) -> StringName:
	for command: StringName in TOOLS.keys() + SELECTION_ACTIONS.keys() + OTHER_ACTIONS.keys():
		if shortcut_of(command).matches_event(key):
			return command
	return &""
