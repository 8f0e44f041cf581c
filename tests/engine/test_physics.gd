extends "res://tests/support/case.gd"
## Runs the tests of tests/physics under both physics engines, at a fixed frame rate.


func test_godot_physics() -> void:
	_run_under("GodotPhysics3D")


func test_godot_physics_on_its_own_thread() -> void:
	_run_under("GodotPhysics3D", true)


func test_jolt() -> void:
	_run_under("Jolt Physics")


## The engine is chosen at start-up, so each needs a project of its own.
func _run_under(engine: String, is_threaded: bool = false) -> void:
	var folder: DirAccess = DirAccess.create_temp("loam")
	var project: String = folder.get_current_dir()
	var settings: ConfigFile = ConfigFile.new()
	settings.set_value("", "config_version", 5)
	settings.set_value("physics", "3d/physics_engine", engine)
	settings.set_value("physics", "3d/run_on_separate_thread", is_threaded)
	equal(settings.save(project.path_join("project.godot")), OK)
	for part: String in ["addons/loam", "tests/support", "tests/physics"]:
		_copy("res://" + part, project.path_join(part))
	folder.make_dir(".godot")
	for file: String in [".godot/extension_list.cfg", "tests/run.gd"]:
		equal(folder.copy("res://" + file, project.path_join(file)), OK)

	for file: String in DirAccess.get_files_at(project.path_join("tests/physics")):
		var arguments: PackedStringArray = ["--headless", "--fixed-fps", "60", "--path", project]
		arguments += PackedStringArray(["-s", "tests/run.gd", "--", "res://tests/physics/" + file])
		var output: Array = []
		var code: int = OS.execute(OS.get_executable_path(), arguments, output, true)
		check(code == 0 and "PASS" in output[0] and "DONE" in output[0], output[0])
		check(not "ERROR" in output[0] and not "WARNING" in output[0], output[0])


## Leaves out the import files, so that this also tries a project which no editor has opened.
func _copy(from: String, to: String) -> void:
	DirAccess.make_dir_recursive_absolute(to)
	for file: String in DirAccess.get_files_at(from):
		if not file.get_extension() in ["import", "uid"]:
			equal(DirAccess.copy_absolute(from.path_join(file), to.path_join(file)), OK)
	for folder: String in DirAccess.get_directories_at(from):
		_copy(from.path_join(folder), to.path_join(folder))
