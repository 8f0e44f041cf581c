extends "res://tests/bench/bench.gd"
## Frame times of the demo's world and sky in a window, which only a graphics card makes worth
## measuring.

const SIZE: Vector2i = Vector2i(1920, 1080)
## A time and not a count of frames, so that a fast card has to load as much new land as a slow one.
const FLIGHT_MS: int = 15_000
const SPEED: float = 60.0

var _camera: Camera3D = Camera3D.new()
var _viewer: LoamViewer = LoamViewer.new()
var _world: LoamWorld


func _initialize() -> void:
	DisplayServer.window_set_vsync_mode(DisplayServer.VSYNC_DISABLED)
	# The same pixels are drawn whatever size of window the screen allows.
	root.content_scale_mode = Window.CONTENT_SCALE_MODE_VIEWPORT
	root.content_scale_size = SIZE
	RenderingServer.viewport_set_measure_render_time(root.get_viewport_rid(), true)
	var demo: Node = load("res://godot-project/main.tscn").instantiate()
	_world = demo.get_node("World")
	_viewer.collision_distance = 0
	_camera.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	_camera.add_child(_viewer)
	demo.add_child(_camera)
	root.add_child(demo)
	await process_frame
	demo.get_node("Menu").hide()
	_camera.make_current()
	print("%s at %s" % [RenderingServer.get_video_adapter_name(), root.get_visible_rect().size])
	for distance: int in [0, 4096, 16384]:
		await _fly(distance)
	quit()


func _fly(far_distance: int) -> void:
	_viewer.far_distance = far_distance
	_camera.far = maxi(far_distance, _viewer.view_distance)
	_camera.look_at_from_position(Vector3(0, 70, 0), Vector3(100, 50, 60))
	await _settle(_world)
	var frames: Array = []
	var drawing: Array = []
	var end: int = Time.get_ticks_msec() + FLIGHT_MS
	while Time.get_ticks_msec() < end:
		var start: int = Time.get_ticks_usec()
		await process_frame
		frames.append((Time.get_ticks_usec() - start) / 1000.0)
		drawing.append(
			RenderingServer.viewport_get_measured_render_time_gpu(root.get_viewport_rid())
		)
		_camera.position += Vector3(0.8, 0.0, 0.6) * SPEED * frames[-1] / 1000.0
	frames.sort()
	drawing.sort()
	var count: int = frames.size()
	_cost("A frame in flight, far view %d" % far_distance, frames[count / 2], "ms")
	print("  p99 %.1f ms; %.1f ms on the card" % [frames[count * 99 / 100], drawing[count / 2]])
