class_name DemoMenu
extends Control
## Play, host or join.

signal play_chosen
signal host_chosen(player_name: String, port: int)
signal join_chosen(player_name: String, address: String, port: int)

@onready var _name: LineEdit = %Name
@onready var _address: LineEdit = %Address
@onready var _port: SpinBox = %Port
@onready var _message: Label = %Message
@onready var _buttons: Array[Button] = [%Play, %Host, %Join]


func _ready() -> void:
	open("")


func open(message: String) -> void:
	show()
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


func _on_play_pressed() -> void:
	play_chosen.emit()


func _on_host_pressed() -> void:
	host_chosen.emit(_name.text, int(_port.value))


func _on_join_pressed() -> void:
	var address: String = _address.text.strip_edges()
	if address.is_empty():
		open("Type the host's address first.")
	else:
		join_chosen.emit(_name.text, address, int(_port.value))
