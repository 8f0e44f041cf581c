class_name DemoChat
extends VBoxContainer
## What players say, and who comes and goes. It is all shown and logged as plain text.

const MAX_LENGTH: int = 200
const MAX_LINES: int = 8
const SHOWN_SECONDS: float = 12.0
const NEWS_COLOR: Color = Color(1.0, 0.86, 0.55)

@export var network: LoamNetwork

@onready var _lines: VBoxContainer = $Lines
@onready var _entry: LineEdit = $Entry


## Another player's text, with nothing in it that could start a line, steer a terminal or
## reorder what is shown.
static func one_line(text: String) -> String:
	var unsafe: String = "[\\p{Cc}\\p{Zl}\\p{Zp}\\x{202a}-\\x{202e}\\x{2066}-\\x{2069}]"
	return RegEx.create_from_string(unsafe).sub(text, " ", true).strip_edges()


func _ready() -> void:
	_entry.max_length = MAX_LENGTH
	_entry.text_submitted.connect(say)
	_entry.editing_toggled.connect(_entry.set_visible)
	network.peer_joined.connect(_announce.bind("%s is here."))
	network.peer_left.connect(_announce.bind("%s has left."))
	network.announced.connect(func(text: String) -> void: _show("[Server] " + text, NEWS_COLOR))


func _unhandled_input(event: InputEvent) -> void:
	if is_visible_in_tree() and event.is_action_pressed(&"chat"):
		_entry.show()
		_entry.grab_focus()
		_entry.edit()
		accept_event()


func say(text: String) -> void:
	_entry.clear()
	_entry.hide()
	if not text.strip_edges().is_empty():
		_hear.rpc(text)


## The name comes from the connection, so nobody can speak as another peer.
@rpc("any_peer", "call_local", "reliable")
func _hear(text: String) -> void:
	var speaker: String = network.get_peer_name(multiplayer.get_remote_sender_id())
	_show("%s: %s" % [speaker, text.left(MAX_LENGTH)])


func _announce(peer: int, news: String) -> void:
	_show(news % network.get_peer_name(peer), NEWS_COLOR)


func _show(text: String, color: Color = Color.WHITE) -> void:
	var line: Label = Label.new()
	line.text = one_line(text)
	line.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	line.modulate = color
	print("[chat] ", line.text)
	_lines.add_child(line)
	if _lines.get_child_count() > MAX_LINES:
		_lines.get_child(0).free()
	var fade: Tween = line.create_tween()
	fade.tween_property(line, ^"modulate:a", 0.0, 1.0).set_delay(SHOWN_SECONDS)
	fade.tween_callback(line.queue_free)
