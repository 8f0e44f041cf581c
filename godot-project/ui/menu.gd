class_name DemoMenu
extends DemoPages
## The main menu. It chooses or creates a world to play or host, or a host to join.

signal play_chosen(save_path: String, world_seed: int, is_survival: bool)
signal host_chosen(player_name: String, port: int, save_path: String, password: String)
signal join_chosen(player_name: String, address: String, port: int, password: String)
signal join_cancelled

const JOIN_FAILED: String = "Could not join"

@onready var _worlds: DemoWorldList = %Worlds
@onready var _play: Button = %Play
@onready var _new_name: LineEdit = %NewName
@onready var _new_seed: LineEdit = %NewSeed
@onready var _survival: CheckButton = %Survival
@onready var _name: LineEdit = %Name
@onready var _address: LineEdit = %Address
@onready var _port: SpinBox = %Port
@onready var _password: LineEdit = %Password
@onready var _notice: Control = %Notice
@onready var _heading: Label = %Heading
@onready var _message: Label = %Message
@onready var _waiting: Control = $Waiting
@onready var _waiting_for: Label = %WaitingFor
@onready var _cancel: Button = %Cancel


func _ready() -> void:
	_cancel.pressed.connect(join_cancelled.emit)
	%Quit.pressed.connect(get_tree().quit)
	open()


func _unhandled_key_input(event: InputEvent) -> void:
	if not visible or not event.is_action_pressed(&"ui_cancel"):
		return
	if _cancel.is_visible_in_tree():
		join_cancelled.emit()
	elif not front.visible and not _waiting.visible:
		turn_back()


func open() -> void:
	show()
	turn_to("Front")
	_notice.hide()
	_worlds.refresh()
	_play.grab_focus()


## Says what went wrong, as plain text.
func tell(heading: String, message: String) -> void:
	if not front.visible:
		turn_back()
	_heading.text = heading
	_message.text = message
	_notice.show()


func ask_for_password(was_given: bool) -> void:
	var trouble: String = "The password is wrong." if was_given else "This game has a password."
	tell(JOIN_FAILED, trouble + " Type the host's password, and join again.")
	_password.grab_focus()
	_password.edit()
	_password.select_all()


## The fields are filled in for another try, in case these came from the command line.
func show_joining(player_name: String, address: String, port: int) -> void:
	_name.text = player_name
	_address.text = address
	_port.value = port
	_waiting_for.text = "Joining %s on port %d..." % [address, port]
	turn_to("Waiting")


func show_transfer(server: String) -> void:
	open()
	_waiting_for.text = "Going to the server %s..." % server
	turn_to("Waiting")


func show_serving(port: int) -> void:
	_waiting_for.text = "This is a dedicated server on port %d." % port
	_cancel.hide()
	turn_to("Waiting")


func _on_play_pressed() -> void:
	play_chosen.emit(_worlds.chosen_path(), 0, false)


func _on_create_pressed() -> void:
	var world_name: String = _new_name.text.strip_edges()
	var path: String = DemoWorldList.path_of(world_name)
	if not world_name.is_valid_filename() or world_name.begins_with("."):
		tell("Could not create it", 'Give the world a name, without any of : / \\ ? * " | % < >')
	elif FileAccess.file_exists(path):
		tell("Could not create it", "There already is a world of that name.")
	else:
		play_chosen.emit(path, _seed_from(_new_seed.text.strip_edges()), _survival.button_pressed)


func _on_host_pressed() -> void:
	host_chosen.emit(_name.text, _typed_port(), _worlds.chosen_path(), _password.text)


func _on_join_pressed() -> void:
	var address: DemoAddress = DemoAddress.new(_address.text, _typed_port())
	if address.problem.is_empty():
		join_chosen.emit(_name.text, address.host, address.port, _password.text)
	else:
		tell(JOIN_FAILED, address.problem)


## Enter joins only after a failure to, since the player may mean to host.
func _on_password_submitted() -> void:
	if _notice.visible and _heading.text == JOIN_FAILED:
		_on_join_pressed()


func _typed_port() -> int:
	# A SpinBox takes what was typed only on Enter, or some time after it loses the focus.
	_port.apply()
	return int(_port.value)


func _seed_from(text: String) -> int:
	if text.is_empty():
		return randi()
	return text.to_int() if text.is_valid_int() else text.hash()
