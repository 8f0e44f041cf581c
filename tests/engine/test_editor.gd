extends "res://tests/support/case.gd"
## A real editor, in a new project that has the addon. A driver in tests/support works it.

const Files: GDScript = preload("res://tests/support/files.gd")
const PROJECT: Dictionary = {
	"project.godot":
	"""config_version=5
[application]
config/name="My game"
[editor_plugins]
enabled=PackedStringArray("res://addons/driver/plugin.cfg")
""",
	"addons/driver/plugin.cfg":
	"""[plugin]
name="Driver"
description=""
author=""
version=""
script="driver.gd"
""",
	".godot/extension_list.cfg": "res://addons/loam/loam.gdextension\n",
}

var _folder: DirAccess = DirAccess.create_temp("editor")


func _copy(from: String, to: String) -> void:
	DirAccess.make_dir_recursive_absolute(to)
	for file: String in DirAccess.get_files_at(from):
		DirAccess.copy_absolute(from.path_join(file), to.path_join(file))
	for folder: String in DirAccess.get_directories_at(from):
		_copy(from.path_join(folder), to.path_join(folder))


func test_the_editor_imports_previews_saves_and_closes() -> void:
	_drive("editor_driver.gd")


func test_what_is_built_with_mouse_and_keys_is_in_the_game() -> void:
	var project: String = _drive("building_driver.gd")
	var output: Array = []
	var arguments: PackedStringArray = [
		"--headless", "--path", project, "--quit-after", "20000", "game.tscn"
	]
	equal(OS.execute(OS.get_executable_path(), arguments, output, true), 0)
	check('FOUND [&"brick", &"chest", &"air", { "gold": 5 }]' in output[0], output[0])


## With LOAM_PICTURES set to a folder, the editor has a window and saves pictures of itself there.
func _drive(driver: String) -> String:
	var project: String = _folder.get_current_dir()
	_copy("res://addons/loam", project.path_join("addons/loam"))
	for file: String in PROJECT:
		Files.write(project.path_join(file), PROJECT[file].to_utf8_buffer())
	DirAccess.copy_absolute("res://tests/support/" + driver, project + "/addons/driver/driver.gd")
	for file: String in ["editor_hands.gd", "files.gd"]:
		DirAccess.copy_absolute("res://tests/support/" + file, project + "/addons/driver/" + file)
	var arguments: PackedStringArray = ["--editor", "--path", project, "--quit-after", "20000"]
	if OS.has_environment("LOAM_PICTURES"):
		arguments.append_array(["--audio-driver", "Dummy", "--resolution", "1600x900"])
		arguments.append_array(["--", OS.get_environment("LOAM_PICTURES")])
	else:
		arguments.append("--headless")
	var output: Array = []
	equal(OS.execute(OS.get_executable_path(), arguments, output, true), 0)
	var lines: Array = Array(output[0].split("\n"))
	var is_fault: Callable = func(line: String) -> bool:
		return (
			"ERROR" in line
			or "WARNING: Loam" in line
			or "WARNING: godot-rust" in line
			or "failed at" in line
		)
	equal(lines.filter(is_fault), [])
	check("DRIVEN" in output[0], output[0].right(3000))
	return project
