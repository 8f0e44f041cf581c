extends SceneTree
## Compiles the scripts named after "--", so that Godot logs whatever is wrong with them.
## Unlike --check-only, this takes one process for all of them, and knows the autoloads.


func _init() -> void:
	# By default Godot exempts addons from every warning, even those set to be errors.
	ProjectSettings.set_setting("debug/gdscript/warnings/directory_rules", {})
	ProjectSettings.settings_changed.emit()


func _initialize() -> void:
	for path: String in OS.get_cmdline_user_args():
		load(path)
	quit()
