class_name DemoMenu
extends Control
## Chooses or creates a world to play or host, or a host to join.

signal play_chosen(save_path: String, world_seed: int)
signal host_chosen(player_name: String, port: int, save_path: String)
signal join_chosen(player_name: String, address: String, port: int)

const FOLDER: String = "user://worlds"
const EXTENSION: String = "loam"
const FIRST_WORLD: String = "My world"

@onready var _worlds: ItemList = %Worlds
@onready var _new_name: LineEdit = %NewName
@onready var _new_seed: LineEdit = %NewSeed
@onready var _name: LineEdit = %Name
@onready var _address: LineEdit = %Address
@onready var _port: SpinBox = %Port
@onready var _message: Label = %Message
@onready var _buttons: Array[Button] = [%Play, %Create, %Host, %Join]


func _ready() -> void:
	open("")


func open(message: String) -> void:
	show()
	_list_worlds()
	_tell(message, true)
	_buttons[0].grab_focus()


## Shows the message, and takes no choice until it is opened again.
func wait(message: String) -> void:
	_tell(message, false)


func _tell(message: String, takes_choice: bool) -> void:
	_message.text = message
	_message.visible = not message.is_empty()
	for button: Button in _buttons:
		button.disabled = not takes_choice


## The one played last comes first. With none yet, there is one to start.
func _list_worlds() -> void:
	var names: Array[String] = []
	if DirAccess.dir_exists_absolute(FOLDER):
		for file: String in DirAccess.get_files_at(FOLDER):
			if file.get_extension() == EXTENSION:
				names.append(file.get_basename())
	if names.is_empty():
		names.append(FIRST_WORLD)
	names.sort_custom(func(a: String, b: String) -> bool: return _played_at(a) > _played_at(b))
	_worlds.clear()
	for world_name: String in names:
		_worlds.add_item(world_name)
	_worlds.select(0)


func _played_at(world_name: String) -> int:
	return FileAccess.get_modified_time(_path_of(world_name))


func _chosen_path() -> String:
	return _path_of(_worlds.get_item_text(_worlds.get_selected_items()[0]))


func _path_of(world_name: String) -> String:
	return FOLDER.path_join("%s.%s" % [world_name, EXTENSION])


func _on_create_pressed() -> void:
	var world_name: String = _new_name.text.strip_edges()
	var seed_text: String = _new_seed.text.strip_edges()
	if not world_name.is_valid_filename() or world_name.begins_with("."):
		open('Give the new world a name, without any of : / \\ ? * " | % < >')
	elif FileAccess.file_exists(_path_of(world_name)):
		open("There already is a world of that name.")
	elif seed_text.is_empty():
		play_chosen.emit(_path_of(world_name), randi())
	else:
		var world_seed: int = seed_text.to_int() if seed_text.is_valid_int() else seed_text.hash()
		play_chosen.emit(_path_of(world_name), world_seed)


func _on_play_pressed() -> void:
	play_chosen.emit(_chosen_path(), 0)


func _on_host_pressed() -> void:
	host_chosen.emit(_name.text, int(_port.value), _chosen_path())


func _on_join_pressed() -> void:
	var address: String = _address.text.strip_edges()
	if address.is_empty():
		open("Type the host's address first.")
	else:
		join_chosen.emit(_name.text, address, int(_port.value))
