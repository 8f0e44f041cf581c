extends SceneTree
## Stores something in the save named after "--", by a world that is in no tree, and quits.


func _initialize() -> void:
	var world: LoamWorld = LoamWorld.new()
	world.save_path = OS.get_cmdline_user_args()[0]
	world.autosave_interval = 0.0
	world.open()
	await process_frame
	world.set_world_data("kept", true)
	quit()
