class_name DemoSettings
extends Node
## The player's choices. They are kept as JSON, which unlike a ConfigFile cannot hold a script.

signal changed

const DEFAULTS: Dictionary[String, Variant] = {
	"view_distance": 256,
	"far_distance": 4096,
	"field_of_view": 75,
	"mouse_sensitivity": 100,
	"invert_y": false,
	"fullscreen": false,
}
## The least, the most and the step of each number.
const RANGES: Dictionary[String, Vector3i] = {
	"view_distance": Vector3i(64, 512, 32),
	"far_distance": Vector3i(0, 16384, 1024),
	"field_of_view": Vector3i(50, 110, 5),
	"mouse_sensitivity": Vector3i(10, 300, 5),
}

var view_distance: int = DEFAULTS.view_distance
var far_distance: int = DEFAULTS.far_distance
var field_of_view: int = DEFAULTS.field_of_view
## In percent.
var mouse_sensitivity: int = DEFAULTS.mouse_sensitivity
var invert_y: bool = DEFAULTS.invert_y
var fullscreen: bool = DEFAULTS.fullscreen

var _path: String = ""


## Reads that file, and writes each change to it. What is missing or wrong there is left as it is.
func keep_in(path: String) -> void:
	_path = path
	var json: JSON = JSON.new()
	# As ASCII, since Godot logs errors for damaged UTF-8.
	var text: String = FileAccess.get_file_as_bytes(path).get_string_from_ascii()
	# Some editors put a byte order mark before the brace.
	if json.parse(text.substr(maxi(text.find("{"), 0))) == OK and json.data is Dictionary:
		for setting: String in DEFAULTS:
			_take(setting, json.data.get(setting))
	changed.emit()


func change(setting: String, value: Variant) -> void:
	_take(setting, value)
	_save()
	changed.emit()


func reset() -> void:
	for setting: String in DEFAULTS:
		change(setting, DEFAULTS[setting])


func apply_view(camera: Camera3D, viewer: LoamViewer) -> void:
	viewer.view_distance = view_distance
	viewer.far_distance = far_distance
	camera.far = maxi(view_distance, far_distance)
	camera.fov = field_of_view


func _take(setting: String, value: Variant) -> void:
	if setting in RANGES and (value is int or value is float):
		var limits: Vector3i = RANGES[setting]
		set(setting, snappedi(clampf(value, limits.x, limits.y), limits.z))
	elif setting not in RANGES and value is bool:
		set(setting, value)


func _save() -> void:
	if _path.is_empty():
		return
	var values: Dictionary = {}
	for setting: String in DEFAULTS:
		values[setting] = get(setting)
	var file: FileAccess = FileAccess.open(_path, FileAccess.WRITE)
	if file == null or not file.store_line(JSON.stringify(values, "\t")):
		push_warning("The settings cannot be saved in %s." % _path)
