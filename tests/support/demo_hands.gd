extends "res://tests/support/demo_driver.gd"
## Works the demo's menus as a player does, with real key and mouse events.

const SIZE: Vector2i = Vector2i(1280, 720)

var menu: DemoMenu = main.get_node("Menu")
var pause: DemoPause = main.get_node("Pause")


func _enter_tree() -> void:
	# Without a display, the window is too small to click in.
	if DisplayServer.get_name() == "headless":
		get_window().size = SIZE


func hold(key: Key, is_down: bool = true, unicode: int = 0) -> void:
	var event: InputEventKey = InputEventKey.new()
	event.keycode = key
	event.physical_keycode = key
	event.unicode = unicode
	event.pressed = is_down
	_send(event)


func press(key: Key) -> void:
	hold(key)
	hold(key, false)
	await frames(2)


## Types over what is selected in the field that has the focus.
func type(text: String) -> void:
	for letter: String in text:
		hold(KEY_UNKNOWN, true, letter.unicode_at(0))
		hold(KEY_UNKNOWN, false)
	await frames(2)


func fill_in(field: LineEdit, text: String) -> void:
	await click(field)
	field.select_all()
	await press(KEY_BACKSPACE)
	await type(text)


## At that share of its width.
func click(control: Control, along: float = 0.5) -> void:
	await frames(2)
	check(control.is_visible_in_tree(), "%s is hidden" % control.name)
	var place: Vector2 = control.global_position + control.size * Vector2(along, 0.5)
	move_mouse(Vector2.ZERO, place)
	hold_button(MOUSE_BUTTON_LEFT, true, place)
	hold_button(MOUSE_BUTTON_LEFT, false, place)
	await frames(2)


func hold_button(button: MouseButton, is_down: bool, place: Vector2 = Vector2(9, 300)) -> void:
	var event: InputEventMouseButton = InputEventMouseButton.new()
	event.position = get_viewport().get_final_transform() * place
	event.button_index = button
	event.pressed = is_down
	_send(event)


func move_mouse(by: Vector2, place: Vector2 = Vector2(9, 300)) -> void:
	var event: InputEventMouseMotion = InputEventMouseMotion.new()
	event.position = get_viewport().get_final_transform() * place
	event.screen_relative = by
	_send(event)


## All the text of the labels that can be seen under that node, one to a line.
func text_of(node: Node) -> String:
	var labels: Array = node.find_children("*", "Label", true, false)
	labels = labels.filter(func(label: Label) -> bool: return label.is_visible_in_tree())
	return "\n".join(labels.map(func(label: Label) -> String: return label.text))


func _send(event: InputEvent) -> void:
	Input.parse_input_event(event)
	Input.flush_buffered_events()
