class_name DemoPause
extends DemoPages
## The menu within a game. It stops time only when nobody else can be playing.

signal leave_chosen
signal quit_chosen

const SHADE: Color = Color(0.0, 0.0, 0.0, 0.3)

@export var network: LoamNetwork

var _player: DemoPlayer

@onready var _title: Label = %Title
@onready var _note: Label = %Note
@onready var _leave: Button = %Leave
@onready var _quit: Button = %Quit


func _enter_tree() -> void:
	super()
	%Builders.network = network


func _notification(what: int) -> void:
	if what == NOTIFICATION_APPLICATION_FOCUS_OUT and _player != null and not visible:
		if _is_alone():
			open()


func _draw() -> void:
	draw_rect(Rect2(Vector2.ZERO, size), SHADE)


## Godot calls this before any _unhandled_input, so the game gets no keys while the menu is up.
func _unhandled_key_input(event: InputEvent) -> void:
	if _player == null:
		return
	if visible:
		accept_event()
	if event.is_action_pressed(&"show_keys"):
		open()
		turn_to("Keys")
	elif event.is_action_pressed(&"pause"):
		if not visible:
			open()
		elif front.visible:
			close()
		else:
			turn_back()


## It can be opened while there is a player, and not for null.
func follow(player: DemoPlayer) -> void:
	_player = player
	close()


func open() -> void:
	_title.text = "Paused" if _is_alone() else "Menu"
	_note.visible = not _is_alone()
	_note.text = "The game goes on meanwhile."
	if network.is_host():
		_note.text += "\nIf you leave, it ends for everyone."
	_leave.text = "Save and leave" if network.is_host() else "Leave"
	_quit.text = "Save and quit" if network.is_host() else "Quit"
	# It would not hear the button being let go.
	_player.sculptor.release()
	show()
	turn_to("Front")
	get_tree().paused = _is_alone()
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


func close() -> void:
	hide()
	get_tree().paused = false
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED if _player != null else Input.MOUSE_MODE_VISIBLE


func _is_alone() -> bool:
	return network.get_port() == 0


func _on_leave_pressed() -> void:
	leave_chosen.emit()


func _on_quit_pressed() -> void:
	quit_chosen.emit()
