class_name DemoTour
extends Camera3D
## Flies round the worlds of seed 0, builds a little, and saves a picture at each stop.

const VILLAGE: Vector3 = Vector3(194, 17, -219)
const CAVE: Vector3 = Vector3(-60, -33, 44)
const ARCH: Array[Vector3] = [Vector3(90, 0, -90), Vector3(-10, 0, -30)]
const ARCH_STROKES: int = 24

## The pictures to save. With none, all are.
var stops: PackedStringArray

var _world: LoamWorld
var _sky: DemoSky
var _life: DemoLife
var _folder: String
var _viewer: LoamViewer = LoamViewer.new()


func _init(life: DemoLife, folder: String) -> void:
	_world = life.world
	_sky = life.sky
	_life = life
	_folder = folder
	physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	_sky.is_running = false
	_life.simulation.paused = true
	_life.cavern_simulation.paused = true
	_life.simulation.rain = 0.0
	# Nobody is playing, so loading may take the whole frame.
	_world.frame_budget_msec = 500.0


func _ready() -> void:
	get_viewport().msaa_3d = Viewport.MSAA_DISABLED
	get_viewport().scaling_3d_scale = 2.0


func fly() -> void:
	make_current()
	add_child(_viewer)
	_see_as_far_as(8192)
	await _go(Vector3(-90, 95, 10), Vector3(-380, 45, -330), 10.0)
	await save_picture("horizon")

	_see_as_far_as(4096)
	await _go(Vector3(-420, 90, -270), Vector3(-660, 90, -480), 9.0)
	await save_picture("landscape")

	await _go(Vector3(-160, 22, -60), Vector3(-200, 4, -110), 10.5)
	await save_picture("water")

	await _go(VILLAGE + Vector3(34, 22, 34), VILLAGE, 15.5)
	await save_picture("village")

	await _go(Vector3(4.5, 9.2, 10), Vector3(-3, 8, -6), 21.0)
	_build_hut(Vector3i(-6, _world.get_surface_y(-3, -1), -4))
	await save_picture("night")

	await _go(CAVE, CAVE + Vector3(5, -10, 20), 12.0)
	_light_cave()
	await save_picture("cave")

	await _go(Vector3(200.5, -27.0, 208.5), Vector3(200.5, -28.5, 196), 12.0)
	_build_hall(Vector3i(200, -30, 200))
	await save_picture("lamps")

	var yard: Vector3i = _world.get_world_data(DemoLife.YARD_KEY)
	var gallery: Vector3 = yard + DemoYard.GALLERY
	await _go(gallery + Vector3(1.5, 1.7, 0.2), gallery + Vector3(0, 2, 8), 12.0)
	_life.simulation.step()
	await save_picture("mine")

	await _go(Vector3(yard) + Vector3(-5, 4.5, -13), Vector3(yard) + Vector3(0, 0, -2), 9.5)
	_life.simulation.step(900)
	for coat: int in 4:
		var place: Vector3 = Vector3(yard) + Vector3(coat * 1.3 - 5.0, 0.0, coat % 2 * 1.5 - 8.5)
		_life.objects.spawn(&"cat", place, {"age": 30 - coat * 5, "coat": coat}).facing = coat - 1.2
	await save_picture("yard")

	var cottage: Vector3 = yard + DemoYard.COTTAGE
	for time: Array in [["cottage", 9.5], ["cottage-night", 22.0]]:
		await _go(cottage + Vector3(12.5, 5.5, 12.7), cottage + Vector3(9, 0, 0), time[1])
		await save_picture(time[0])
	await _go(cottage + Vector3(4.2, 1.7, -0.3), cottage + Vector3(4.5, 0.9, -5), 22.0)
	await save_picture("room")

	var gate: Vector3 = yard + DemoYard.PORTAL_PLACES[0]
	await _go(gate + Vector3(3, 2.2, -7), gate + Vector3(0.5, 2.5, 0), 16.0)
	await save_picture("portal")

	await _go(Vector3(yard) + Vector3(9, 4, 13), Vector3(yard) + Vector3(0, 0, 0), 11.0)
	_life.simulation.rain = 1.0
	_sky.clouds = 1.0
	_world.fill_box(yard + Vector3i(6, 0, 6), yard + Vector3i(7, 1, 7), &"water")
	_life.simulation.step(4)
	await save_picture("rain")

	_life.simulation.rain = 0.0
	_sky.clouds = 0.4
	await _go(Vector3(72, 42, -6), Vector3(20, 32, -110), 10.0)
	_sculpt()
	await save_picture("sculpting")

	# The viewer follows this peer into the cavern, though it has no player.
	_world = _life.cavern
	_world.move_player(1, Vector3.ZERO)
	_viewer.view_distance = DemoSky.CAVERN_SIGHT
	_viewer.far_distance = 0
	await _go(Vector3(-3, 3.6, 3.5), Vector3(1, 4, -16), 12.0)
	await save_picture("cavern")


## Waits until all is loaded, lit and meshed.
func save_picture(picture_name: String) -> void:
	if not stops.is_empty() and picture_name not in stops:
		return
	# Without a graphics card, drawing would take the time that loading needs.
	get_viewport().disable_3d = true
	await _world.flush()
	await get_tree().create_timer(0.5).timeout
	await _world.flush()
	while _world.get_statistics().far_tiles_pending > 0:
		await get_tree().process_frame
	get_viewport().disable_3d = false
	for frame: int in 2:
		await RenderingServer.frame_post_draw
	var path: String = _folder.path_join(picture_name + ".png")
	if get_viewport().get_texture().get_image().save_png(path) != OK:
		push_error("The picture cannot be saved as %s." % path)


func _go(from: Vector3, to: Vector3, hour: float) -> void:
	get_viewport().disable_3d = true
	look_at_from_position(from, to)
	_sky.time_of_day = hour
	await _world.flush()


func _see_as_far_as(cells: int) -> void:
	_viewer.far_distance = cells
	far = cells
	near = 0.2


## Throws an arch over the meadow.
func _sculpt() -> void:
	var brush: LoamBrush = LoamBrush.new()
	brush.block = &"sandstone"
	brush.radius = 5
	var last: Vector3i = Vector3i(ARCH[0])
	for step: int in range(1, ARCH_STROKES + 1):
		var along: Vector3 = ARCH[0].lerp(ARCH[1], float(step) / ARCH_STROKES)
		var cell: Vector3i = Vector3i(
			along + Vector3.UP * 48.0 * sin(PI * float(step) / ARCH_STROKES)
		)
		_world.apply_stroke(brush, last, cell)
		last = cell


func _build_hut(corner: Vector3i) -> void:
	_world.fill_box(corner + Vector3i(-1, 0, -1), corner + Vector3i(7, 8, 7), &"air")
	_world.fill_box(corner + Vector3i(0, -3, 0), corner + Vector3i(6, -1, 6), &"cobblestone")
	_world.fill_box(corner, corner + Vector3i(6, 3, 6), &"planks")
	_world.fill_box(corner + Vector3i(1, 0, 1), corner + Vector3i(5, 3, 5), &"air")
	for post: Vector3i in [
		Vector3i(0, 0, 0), Vector3i(6, 0, 0), Vector3i(0, 0, 6), Vector3i(6, 0, 6)
	]:
		_world.fill_box(corner + post, corner + post + Vector3i(0, 3, 0), &"log")
	_world.fill_box(corner + Vector3i(6, 1, 2), corner + Vector3i(6, 2, 4), &"glass")
	_world.fill_box(corner + Vector3i(4, 1, 6), corner + Vector3i(5, 2, 6), &"glass")
	_world.fill_box(corner + Vector3i(2, 0, 6), corner + Vector3i(2, 1, 6), &"air")
	_build_roof(corner + Vector3i(0, 3, 0))
	for torch: Vector3i in [Vector3i(4, 0, 4), Vector3i(2, 0, 2)]:
		_world.set_block(corner + torch, &"torch")
	for step: Vector2i in [Vector2i(0, 9), Vector2i(10, 7), Vector2i(13, -2), Vector2i(-6, 7)]:
		var x: int = corner.x + step.x
		var z: int = corner.z + step.y
		_world.set_block(Vector3i(x, _world.get_surface_y(x, z), z), &"torch")


func _build_roof(eave: Vector3i) -> void:
	var east: int = LoamWorld.orientation_from_basis(Basis.looking_at(Vector3.RIGHT))
	var west: int = LoamWorld.orientation_from_basis(Basis.looking_at(Vector3.LEFT))
	for row: int in 4:
		if row > 0:
			_world.fill_box(
				eave + Vector3i(row, row, 0), eave + Vector3i(6 - row, row, 6), &"brick"
			)
		for z: int in range(-1, 8):
			_world.set_block(eave + Vector3i(row - 1, row, z), &"stairs", west)
			_world.set_block(eave + Vector3i(7 - row, row, z), &"stairs", east)
	_world.fill_box(eave + Vector3i(3, 4, -1), eave + Vector3i(3, 4, 7), &"slab")


## Puts torches on the floor round the camera.
func _light_cave() -> void:
	for x: int in range(-18, 19, 6):
		for z: int in range(3, 34, 6):
			var from: Vector3 = position + Vector3(x + z % 3, 1.0, z + x % 5)
			var hit: LoamHit = _world.raycast(from, Vector3.DOWN, 20.0)
			if hit != null and hit.normal == Vector3i.UP:
				_world.set_block(hit.previous_cell, &"torch")


func _build_hall(middle: Vector3i) -> void:
	_world.fill_box(middle + Vector3i(-10, -2, -8), middle + Vector3i(10, 6, 10), &"snow")
	_world.fill_box(middle + Vector3i(-9, 0, -7), middle + Vector3i(9, 5, 9), &"air")
	_world.fill_box(middle + Vector3i(-2, -1, -2), middle + Vector3i(2, -1, 2), &"water")
	for x: int in [-7, -3, 3, 7]:
		_world.fill_box(middle + Vector3i(x, 0, -7), middle + Vector3i(x, 5, -7), &"snow")
	var lamps: Dictionary[StringName, Vector3i] = {
		&"red_lamp": Vector3i(-5, 0, 0),
		&"green_lamp": Vector3i(0, 0, -5),
		&"blue_lamp": Vector3i(5, 0, 0),
	}
	for lamp: StringName in lamps:
		_world.set_block(middle + lamps[lamp], &"snow")
		_world.set_block(middle + lamps[lamp] + Vector3i.UP, lamp)
