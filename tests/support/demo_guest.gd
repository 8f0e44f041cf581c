extends SceneTree
## The second player of the demo, who joins the port named after "--".

const Demo: GDScript = preload("res://tests/support/demo_driver.gd")


func _initialize() -> void:
	create_timer(120.0).timeout.connect(quit.bind(1))
	var demo: Demo = Demo.new()
	root.add_child(demo)
	await process_frame
	await demo.start_as_guest(OS.get_cmdline_user_args()[0].to_int())
	print(await demo.play_together(Vector3i(2, 0, -6), Vector3i(-2, 0, -6)), demo.verdict())
	quit(demo.verdict().size())
