extends PanelContainer
## Every action of the input map, with its keys.

signal closed

## An action that is not here is shown by its own name.
const MEANINGS: Dictionary[StringName, String] = {
	&"move_forward": "Forward",
	&"move_back": "Back",
	&"move_left": "Left",
	&"move_right": "Right",
	&"jump": "Jump, swim or fly up",
	&"descend": "Swim or fly down, hold a ladder",
	&"sprint": "Run",
	&"toggle_flying": "Fly or walk",
	&"dig": "Dig, hit or sculpt",
	&"place": "Place, use or copy",
	&"inventory": "Inventory and crafting",
	&"drop": "Drop an item",
	&"choose_block": "Choose a block or tool",
	&"next_block": "Next block, smaller brush",
	&"previous_block": "Previous block, larger brush",
	&"toggle_sculpting": "Edit mode",
	&"next_tool": "Edit mode: next tool",
	&"next_shape": "Edit mode: shape, tip a copy",
	&"turn": "Edit mode: turn a copy",
	&"undo": "Edit mode: undo",
	&"redo": "Edit mode: redo",
	&"skip_time": "Hold to pass time (host only)",
	&"toggle_statistics": "Statistics",
	&"show_keys": "These keys",
	&"pause": "Menu",
}

@onready var _columns: Array[GridContainer] = [%Left, %Right]


func _ready() -> void:
	visibility_changed.connect(_list_actions)
	%Back.pressed.connect(closed.emit)


func _list_actions() -> void:
	if not is_visible_in_tree():
		return
	for column: GridContainer in _columns:
		for label: Node in column.get_children():
			label.free()
	var actions: Array[StringName] = DemoControls.actions()
	for index: int in actions.size():
		var column: GridContainer = _columns[0 if index < actions.size() / 2.0 else 1]
		var keys: Label = Label.new()
		keys.text = DemoControls.keys_of(actions[index])
		keys.theme_type_variation = &"KeyLabel"
		keys.size_flags_horizontal = SIZE_SHRINK_END
		column.add_child(keys)
		var meaning: Label = Label.new()
		meaning.text = MEANINGS.get(actions[index], actions[index].capitalize())
		column.add_child(meaning)
