@tool
extends EditorPlugin
## What the drivers of a real editor extend: waiting, checking, and the mouse and the keys.

var _files: EditorFileSystem = EditorInterface.get_resource_filesystem()
var _mouse: Vector2
var _buttons: int = 0


func _start() -> void:
	await get_tree().create_timer(1.0).timeout
	await _until(func() -> bool: return not _files.is_scanning(), "the first scan")
	EditorInterface.set_plugin_enabled("loam", true)
	# The 3D view takes the keys as the mouse comes into it.
	get_viewport().notify_mouse_entered()


func _press(keys: int) -> void:
	for is_down: bool in [true, false]:
		var key: InputEventKey = InputEventKey.new()
		key.keycode = keys & KEY_CODE_MASK as Key
		key.physical_keycode = key.keycode
		key.shift_pressed = keys & KEY_MASK_SHIFT
		key.ctrl_pressed = keys & KEY_MASK_CTRL
		key.pressed = is_down
		await _send(key)


func _move_mouse(to: Vector2) -> void:
	var motion: InputEventMouseMotion = InputEventMouseMotion.new()
	motion.position = to
	motion.relative = to - _mouse
	motion.button_mask = _buttons
	_mouse = to
	await _send(motion)


func _hold(is_down: bool) -> void:
	var button: InputEventMouseButton = InputEventMouseButton.new()
	button.button_index = MOUSE_BUTTON_LEFT
	button.position = _mouse
	button.pressed = is_down
	_buttons = MOUSE_BUTTON_MASK_LEFT if is_down else 0
	button.button_mask = _buttons
	await _send(button)


func _click(control: Control, within: Vector2 = control.size / 2.0) -> void:
	await _move_mouse(control.global_position + within)
	await _hold(true)
	await _hold(false)


## Moves the mouse to a point of the scene.
func _point_at(point: Vector3) -> void:
	var view: SubViewport = EditorInterface.get_editor_viewport_3d()
	await _move_mouse(
		view.get_parent().global_position + view.get_camera_3d().unproject_position(point)
	)


## With one point it is a click.
func _drag(points: Array) -> void:
	await _point_at(points[0])
	await _hold(true)
	for point: Vector3 in points.slice(1):
		await _point_at(point)
	await _hold(false)


func _send(event: InputEvent) -> void:
	get_viewport().push_input(event)
	await get_tree().process_frame


func _until(condition: Callable, what: String) -> void:
	var deadline: int = Time.get_ticks_msec() + 60_000
	while not condition.call() and Time.get_ticks_msec() < deadline:
		await get_tree().process_frame
	_check(condition.call(), what)


func _check(holds: bool, what: String) -> void:
	if not holds:
		printerr("It failed at: ", what)
		get_tree().quit(1)
