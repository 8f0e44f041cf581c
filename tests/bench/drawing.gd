extends "res://tests/bench/bench.gd"
## How much is drawn of the default terrain at 1080p, and how long Mesa's software renderer takes
## for a small picture of it. None of this needs a graphics card.

const SMALL: Vector2i = Vector2i(480, 270)
const FULL_HD: Vector2i = Vector2i(1920, 1080)
const FRAMES: int = 9
const MIB: float = 1024.0 * 1024.0

var _view: SubViewport = SubViewport.new()
var _camera: Camera3D = Camera3D.new()
var _sun: DirectionalLight3D = DirectionalLight3D.new()
var _name: String = RenderingServer.get_current_rendering_method()


func _initialize() -> void:
	_view.own_world_3d = true
	_view.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	_view.add_child(_camera)
	_view.add_child(_sun)
	root.add_child(_view)
	_sun.shadow_enabled = true
	_sun.rotation_degrees = Vector3(-50.0, 30.0, 0.0)
	_camera.far = 16384.0
	_camera.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	await process_frame
	_camera.look_at_from_position(Vector3(0, 70, 0), Vector3(100, 50, 60))
	var chosen: PackedStringArray = OS.get_cmdline_user_args()
	for far_distance: int in [0, 2048, 16384]:
		if chosen.is_empty() or str(far_distance) in chosen:
			await _measure(far_distance)
	quit()


func _measure(far_distance: int) -> void:
	var world: LoamWorld = LoamWorld.new()
	var viewer: LoamViewer = LoamViewer.new()
	viewer.far_distance = far_distance
	viewer.collision_distance = 0
	world.frame_budget_msec = 100.0
	_view.size = FULL_HD
	_view.disable_3d = true
	_view.add_child(world)
	_camera.add_child(viewer)
	await _settle(world)
	# Ground that has just loaded begins to hide what is behind it within half a second.
	for frame: int in 120:
		await process_frame
	_view.disable_3d = false
	await _draw(2)
	var label: String = "%s, far view %d: " % [_name, far_distance]
	var drawn: int = _count(
		Viewport.RENDER_INFO_TYPE_VISIBLE, Viewport.RENDER_INFO_PRIMITIVES_IN_FRAME
	)
	var cast: int = _count(
		Viewport.RENDER_INFO_TYPE_SHADOW, Viewport.RENDER_INFO_PRIMITIVES_IN_FRAME
	)
	var calls: int = _count(
		Viewport.RENDER_INFO_TYPE_VISIBLE, Viewport.RENDER_INFO_DRAW_CALLS_IN_FRAME
	)
	_require(drawn > 0 and cast > 0)
	_cost(label + "triangles", drawn, "")
	_cost(label + "draw calls", calls, "")
	if far_distance == 0:
		_cost(label + "for shadows", cast, "")
		_view.size = SMALL
		await _draw(2)
		_cost(label + "a small frame", await _draw(FRAMES), "ms")
	var memory: float = _memory()
	world.free()
	viewer.free()
	await _draw(4)
	_cost(label + "video memory", memory - _memory(), "MiB")


## Draws some frames, and gives the time of the middle one in milliseconds.
func _draw(count: int) -> float:
	var times: Array = []
	for frame: int in count:
		var start: int = Time.get_ticks_usec()
		await RenderingServer.frame_post_draw
		# Reading the picture waits for it.
		_view.get_texture().get_image()
		times.append((Time.get_ticks_usec() - start) / 1000.0)
	times.sort()
	return times[count / 2]


func _count(type: Viewport.RenderInfoType, what: Viewport.RenderInfo) -> int:
	return _view.get_render_info(type, what)


func _memory() -> float:
	return RenderingServer.get_rendering_info(RenderingServer.RENDERING_INFO_VIDEO_MEM_USED) / MIB
