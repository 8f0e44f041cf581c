extends SceneTree
## Fills a cube in the save named after "--", has that saved or autosaved, and is killed.


func _initialize() -> void:
	await process_frame
	var world: LoamWorld = LoamWorld.new()
	world.generator = LoamFlatGenerator.new()
	world.save_path = OS.get_cmdline_user_args()[0]
	world.autosave_interval = 0.0
	root.add_child(world)
	await world.load_area(Vector3i.ZERO, Vector3i.ZERO)
	await world.save()
	world.fill_box(Vector3i.ONE * -32, Vector3i.ONE * 31, &"brick")
	if OS.get_cmdline_user_args()[1] == "save":
		await world.save()
	else:
		await _wait_for_autosave(world)
	print("dying")
	OS.kill(OS.get_process_id())


## A commit begins only once the one before it is done, so a second in the file proves the first.
func _wait_for_autosave(world: LoamWorld) -> void:
	world.autosave_interval = 0.05
	var deadline: int = Time.get_ticks_msec() + 30_000
	while Time.get_ticks_msec() < deadline:
		await process_frame
		var text: String = FileAccess.get_file_as_bytes(world.save_path).hex_encode()
		if "2nd mark".to_utf8_buffer().hex_encode() in text:
			return
		var has_begun: bool = "1st mark".to_utf8_buffer().hex_encode() in text
		world.set_world_data("2nd mark" if has_begun else "1st mark", true)
