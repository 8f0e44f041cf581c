extends SceneTree
## Edits the save named after "--" without saving, and sends itself the signal named after that.
## With a third argument it hangs instead of ending, and goes on sending the signal.


func _initialize() -> void:
	await process_frame
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	var world: LoamWorld = LoamWorld.new()
	world.generator = LoamFlatGenerator.new()
	world.save_path = arguments[0]
	world.autosave_interval = 0.0
	root.add_child(world)
	world.set_block(Vector3i.ONE, &"brick")
	var kill: String = "kill -s %s %d" % [arguments[1], OS.get_process_id()]
	for second: int in 30 if arguments.size() > 2 else 0:
		OS.execute("sh", ["-c", kill + "; sleep 1"])
	# `timeout` and a closing terminal send it twice.
	OS.execute("sh", ["-c", kill + "; " + kill])
	await create_timer(30.0).timeout
	print("still running")
	quit(1)


func _finalize() -> void:
	print("ended in order")
