@tool
extends VBoxContainer
## A block type in 3D, with a switch for each state, its warnings, and a menu of common forms.

const BlockView: GDScript = preload("block_view.gd")
## In the order of the FORM_ constants.
const FORMS: PackedStringArray = [
	"Slab", "Stairs", "Fence", "Gate", "Wall", "Pane", "Door", "Trapdoor", "Ladder", "Torch", "Crop"
]
## All that some form sets. The rest stays as the game has it.
const FORM_PROPERTIES: Array[StringName] = [
	&"shape",
	&"boxes",
	&"collision_boxes",
	&"extra_cells",
	&"holds_fluid",
	&"placement",
	&"states",
	&"parts",
	&"connects_to",
	&"toggles",
	&"texture",
	&"level_textures",
	&"transparency",
	&"sways",
	&"light",
	&"solid",
	&"support",
	&"growth_stages",
	&"climbable"
]

var view: BlockView = BlockView.new()
var switches: HFlowContainer = HFlowContainer.new()
var warnings: Label = Label.new()

var _type: LoamBlockType
## The value that is shown of each state, where that is not the first.
var _chosen: Dictionary[String, String] = {}
var _is_connected: bool = true
var _delay: Timer = Timer.new()


func _init(type: LoamBlockType = null) -> void:
	_type = type
	var forms: MenuButton = MenuButton.new()
	forms.text = "Make It a…"
	forms.tooltip_text = "Gives the type the shape, states and parts of a common form."
	forms.flat = false
	for form: String in FORMS:
		forms.get_popup().add_item(form)
	forms.get_popup().id_pressed.connect(make_form)
	warnings.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	_delay.one_shot = true
	_delay.timeout.connect(refresh)
	for child: Node in [view, switches, warnings, forms, _delay]:
		add_child(child)


func _ready() -> void:
	warnings.add_theme_color_override(&"font_color", get_theme_color(&"warning_color", &"Editor"))
	# These fire for a change to a part too, and for its undoing.
	EditorInterface.get_editor_undo_redo().history_changed.connect(_refresh_soon)
	EditorInterface.get_editor_undo_redo().version_changed.connect(_refresh_soon)
	refresh()


func refresh() -> void:
	var problems: PackedStringArray = _type.get_warnings()
	warnings.text = "\n".join(problems)
	warnings.visible = not problems.is_empty()
	for old: Node in switches.get_children():
		switches.remove_child(old)
		old.queue_free()
	var states: Dictionary[String, PackedStringArray] = _usable_states(problems)
	for state: String in _chosen.keys():
		if _chosen[state] not in states.get(state, PackedStringArray()):
			_chosen.erase(state)
	for state: String in states:
		switches.add_child(_switch_for(state, states[state]))
	if not _type.connects_to.is_empty():
		switches.add_child(_check_box("neighbors", _is_connected, _on_neighbors_toggled))
	_show()


## Gives the type one of the FORM_ constants, as one step of the editor's undo.
func make_form(form: int) -> void:
	# The texture may be one that an earlier form has cut up.
	var texture: Texture2D = _type.texture
	if (
		texture is AtlasTexture
		and (_type.level_textures.size() > 0 or _type.extra_cells.size() > 0)
	):
		texture = (texture as AtlasTexture).atlas
	var made: LoamBlockType = LoamBlockType.create(form, _type.name, texture)
	var tags: PackedStringArray = _type.tags.duplicate()
	for tag: String in made.tags:
		if tag not in tags:
			tags.append(tag)
	made.tags = tags
	var undo: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	undo.create_action("Make Block a %s" % FORMS[form], UndoRedo.MERGE_DISABLE, _type)
	for property: StringName in FORM_PROPERTIES + [&"tags"]:
		undo.add_do_property(_type, property, made.get(property))
		undo.add_undo_property(_type, property, _type.get(property))
	undo.commit_action()


func _refresh_soon() -> void:
	if is_inside_tree():
		_delay.start(0.15)


## The values of each state as text, unless the states are left out for a mistake.
func _usable_states(problems: PackedStringArray) -> Dictionary[String, PackedStringArray]:
	var all: Dictionary[String, PackedStringArray] = {}
	for problem: String in problems:
		if "states that are left out" in problem or "states and parts are left out" in problem:
			return all
	for state: Variant in _type.states:
		all[str(state)] = PackedStringArray(Array(_type.states[state]).map(str))
	return all


func _switch_for(state: String, values: PackedStringArray) -> Control:
	var value: String = _chosen.get(state, values[0])
	if values.size() == 2 and "true" in values and "false" in values:
		return _check_box(
			state, value == "true", func(is_on: bool) -> void: _choose(state, str(is_on))
		)
	var options: OptionButton = OptionButton.new()
	options.auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	for option: String in values:
		options.add_item("%s: %s" % [state, option])
	options.selected = values.find(value)
	options.item_selected.connect(func(index: int) -> void: _choose(state, values[index]))
	return options


func _check_box(label: String, is_on: bool, toggled: Callable) -> CheckBox:
	var box: CheckBox = CheckBox.new()
	box.auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	box.text = label
	box.button_pressed = is_on
	box.toggled.connect(toggled)
	return box


func _on_neighbors_toggled(is_on: bool) -> void:
	_is_connected = is_on
	_show()


func _choose(state: String, value: String) -> void:
	_chosen[state] = value
	_show()


func _show() -> void:
	view.show_block(_type, _chosen, _is_connected and not _type.connects_to.is_empty())
