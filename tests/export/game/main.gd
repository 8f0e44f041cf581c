extends Node
## A game that checks itself once it is exported. It is given the path of its own dedicated server.
## It has only its selected scene, and the addon's editor plugin is off.

const PATIENCE_SECONDS: float = 120.0
const PORT_FILE: String = "user://port"
const HIGH: Vector3i = Vector3i(0, 60, 0)
## The top of the starter slab, and of a mesh that the server's export has stripped.
const PERCHES: Dictionary = {&"slab": 0.5, &"shelf": 0.75}
const WELCOME: LoamLuau = preload("welcome.luau")

@export var shelf: LoamBlockType

@onready var world: LoamWorld = $World
@onready var objects: LoamObjects = $World/Objects
@onready var network: LoamNetwork = $World/Network


func _ready() -> void:
	get_tree().create_timer(PATIENCE_SECONDS).timeout.connect(get_tree().quit.bind(1))
	world.library = LoamLibrary.starter()
	world.library.add_type(shelf)
	world.library.add_folder("res://blocks")
	if OS.has_feature("dedicated_server"):
		await _serve()
	else:
		_check_files()
		await _play_alone()
		await _join(OS.get_cmdline_user_args()[0])
		print("DONE")
	get_tree().quit()


func _check_files() -> void:
	_report("it has the Luau that a script preloads", WELCOME.source == "return {}\n")
	_report("it lacks the Luau that nothing names", not ResourceLoader.exists("unused" + ".luau"))
	_report("it has a model that is not imported", LoamVolume.load_file("res://hut.vox") != null)
	_report("it has a folder of blocks", _is_mesh_cut_out())
	_report("it has the starter textures", world.library.get_type(&"grass").top_texture != null)
	var settings: Array = ProjectSettings.get_property_list().map(func(it): return it.name)
	_report("it has no autoloads", not settings.any(func(it): return it.begins_with("autoload/")))
	var middle: Color = shelf.create_thumbnail().get_image().get_pixel(32, 32)
	_report("it reads an atlas of a compressed picture", middle.g > 0.3 and middle.b < 0.1)


func _is_mesh_cut_out() -> bool:
	return world.library.get_type(&"mesh").transparency == LoamBlockType.TRANSPARENCY_CUTOUT


func _play_alone() -> void:
	world.save_path = "user://world.loam"
	world.open()
	await world.flush()
	if DisplayServer.get_name() == "headless":
		print("SKIP it shows terrain: it is headless")
	else:
		await RenderingServer.frame_post_draw
		_report("it shows terrain", _shows_terrain(get_viewport().get_texture().get_image()))
	get_viewport().disable_3d = true

	await world.load_area(HIGH, HIGH)
	_report("it has its level", world.get_block(Vector3i(12, 48, 0)) == &"furnace")
	world.set_block(HIGH, &"sandstone")
	await _until(func(): return world.get_block(HIGH) != &"sandstone")
	_report("it runs a Luau rule", world.get_block(HIGH) == &"brick")

	world.close()
	world.open()
	await world.load_area(HIGH, HIGH)
	var is_there = FileAccess.file_exists(world.save_path)
	_report("it saves under user://", is_there and world.get_block(HIGH) == &"brick")


## Green land, with none of the backdrop's magenta showing through.
func _shows_terrain(picture: Image) -> bool:
	var colors: Array = []
	for y: int in range(picture.get_height() / 4, picture.get_height() * 3 / 4):
		colors.append(picture.get_pixel(picture.get_width() / 2, y))
	var is_backdrop = func(color): return color.is_equal_approx(Color.MAGENTA)
	return colors.any(func(color): return color.g > color.r) and not colors.any(is_backdrop)


func _join(server: String) -> void:
	var output: Array = []
	var thread: Thread = Thread.new()
	thread.start(func(): return OS.execute(server, [], output, true))
	await _until(func(): return FileAccess.file_exists(PORT_FILE))
	var error: int = await network.join(
		"127.0.0.1", FileAccess.get_file_as_string(PORT_FILE).to_int()
	)
	_report("it joins the dedicated server", error == OK)

	await world.load_area(HIGH - Vector3i.ONE * 8, HIGH + Vector3i.ONE * 8)
	await _until(func(): return objects.find(HIGH, 16.0).size() == PERCHES.size())
	for hen: LoamObject in objects.find(HIGH, 16.0):
		var perch: StringName = world.get_block(Vector3i(hen.position.floor()))
		var gap: float = hen.position.y - HIGH.y - PERCHES.get(perch, -1.0)
		_report("a creature stands on the %s" % perch, absf(gap) < 0.02)

	network.leave()
	await _until(func(): return not thread.is_alive())
	_report("the server stops cleanly", thread.wait_to_finish() == 0)
	print(output[0])


func _serve() -> void:
	Engine.max_fps = 60
	_report("the server knows which blocks are cut out", _is_mesh_cut_out())
	world.open()
	await world.load_area(HIGH - Vector3i.ONE * 8, HIGH + Vector3i.ONE * 8)
	for perch: StringName in PERCHES:
		var cell: Vector3i = HIGH + Vector3i.RIGHT * 2 * PERCHES.keys().find(perch)
		world.set_block(cell, perch)
		var hen: LoamObject = objects.spawn(&"hen", Vector3(cell) + Vector3(0.5, 2.0, 0.5), {})
		await _until(func(): return hen.position.y < cell.y + 1 and hen.velocity.y == 0.0)

	network.host(0)
	# Whole or not at all, since the game is watching for it.
	var file: FileAccess = FileAccess.open(PORT_FILE + ".new", FileAccess.WRITE)
	file.store_string(str(network.get_port()))
	file.close()
	DirAccess.rename_absolute(PORT_FILE + ".new", PORT_FILE)
	await network.peer_left


func _until(condition: Callable) -> void:
	while not condition.call():
		await get_tree().process_frame


func _report(claim: String, holds: bool) -> void:
	print("PASS " if holds else "FAIL ", claim)
