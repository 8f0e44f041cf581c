@tool
extends HBoxContainer
## The tools and a menu of actions, above the 3D view.

signal commanded(command: StringName)

const Commands: GDScript = preload("commands.gd")

var buttons: Dictionary[StringName, Button] = {}
var menu: MenuButton = MenuButton.new()

var _actions: Array[StringName] = []


func _init() -> void:
	var theme_with_icons: Theme = EditorInterface.get_editor_theme()
	var group: ButtonGroup = ButtonGroup.new()
	for command: StringName in Commands.TOOLS:
		var button: Button = Button.new()
		button.theme_type_variation = &"FlatButton"
		button.toggle_mode = true
		button.button_group = group
		button.focus_mode = Control.FOCUS_ACCESSIBILITY
		button.icon = theme_with_icons.get_icon(Commands.TOOLS[command][1], &"EditorIcons")
		button.pressed.connect(commanded.emit.bind(command))
		button.mouse_entered.connect(_describe.bind(command))
		buttons[command] = button
		add_child(button)
		_describe(command)
	menu.text = "Blocks"
	menu.about_to_popup.connect(_list_actions)
	menu.get_popup().id_pressed.connect(func(id: int) -> void: commanded.emit(_actions[id]))
	add_child(menu)


func show_tool(command: StringName) -> void:
	for other: StringName in buttons:
		buttons[other].set_pressed_no_signal(other == command)


## The keys work only in the 3D view, so neither a button nor the menu is given its shortcut.
func _describe(command: StringName) -> void:
	buttons[command].tooltip_text = _with_key(Commands.TOOLS[command][0], command)


func _list_actions() -> void:
	var popup: PopupMenu = menu.get_popup()
	popup.clear()
	_actions.clear()
	for section: Dictionary in [Commands.SELECTION_ACTIONS, Commands.OTHER_ACTIONS]:
		popup.add_separator("Selection" if _actions.is_empty() else "")
		for command: StringName in section:
			var icon: Texture2D = get_theme_icon(section[command][1], &"EditorIcons")
			popup.add_icon_item(icon, _with_key(section[command][0], command), _actions.size())
			_actions.append(command)


func _with_key(text: String, command: StringName) -> String:
	var shortcut: Shortcut = Commands.shortcut_of(command)
	return "%s (%s)" % [text, shortcut.get_as_text()] if shortcut.has_valid_event() else text
