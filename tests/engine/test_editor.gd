extends "res://tests/support/case.gd"
## A real editor, in a new project that has the addon. support/editor_driver.gd works it.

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
script="editor_driver.gd"
""",
	".godot/extension_list.cfg": "res://addons/loam/loam.gdextension\n",
}


func _copy(from: String, to: String) -> void:
	DirAccess.make_dir_recursive_absolute(to)
	for file: String in DirAccess.get_files_at(from):
		DirAccess.copy_absolute(from.path_join(file), to.path_join(file))
	for folder: String in DirAccess.get_directories_at(from):
		_copy(from.path_join(folder), to.path_join(folder))


## With LOAM_PICTURES set to a folder, the editor has a window and saves pictures of itself there.
func test_the_editor_imports_previews_saves_and_closes() -> void:
	var folder: DirAccess = DirAccess.create_temp("editor")
	var project: String = folder.get_current_dir()
	_copy("res://addons/loam", project.path_join("addons/loam"))
	for file: String in PROJECT:
		Files.write(project.path_join(file), PROJECT[file].to_utf8_buffer())
	for file: String in ["editor_driver.gd", "files.gd"]:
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
		return "ERROR" in line or "WARNING: Loam" in line or "failed at" in line
	equal(lines.filter(is_fault), [])
	check("DRIVEN" in output[0], output[0].right(3000))
