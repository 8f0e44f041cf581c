extends "res://tests/support/case.gd"
## What tests of the screen extend: a camera before a backdrop that no block has the colour of.

const BACKDROP: Color = Color.MAGENTA
## Held here so that they are not compiled again for each test.
const SHADERS: Array[Shader] = [
	preload("res://addons/loam/shaders/opaque.gdshader"),
	preload("res://addons/loam/shaders/cutout.gdshader"),
	preload("res://addons/loam/shaders/blended.gdshader"),
]

var _camera: Camera3D


func _ready() -> void:
	get_viewport().msaa_3d = Viewport.MSAA_DISABLED
	_camera = add(Camera3D.new(), {"physics_interpolation_mode": PHYSICS_INTERPOLATION_MODE_OFF})
	_camera.environment = _backdrop()


func _backdrop() -> Environment:
	var environment: Environment = Environment.new()
	environment.background_mode = Environment.BG_COLOR
	environment.background_color = BACKDROP
	return environment


func _near_world(properties: Dictionary = {}) -> LoamWorld:
	add(LoamViewer.new(), {"view_distance": 48, "far_distance": 0})
	return flat_world(properties)


func _picture(world: LoamWorld) -> Image:
	get_viewport().disable_3d = true
	world.frame_budget_msec = 100.0
	equal(await world.flush(), OK)
	get_viewport().disable_3d = false
	await RenderingServer.frame_post_draw
	_wait_for_pipelines()
	await RenderingServer.frame_post_draw
	return get_viewport().get_texture().get_image()


## Godot draws with a general pipeline until a worker has compiled the special one. If only one pass
## has its own yet, Mesa rounds their depths differently, and a mesh has holes.
func _wait_for_pipelines() -> void:
	var behind_them: int = WorkerThreadPool.add_task(func() -> void: pass)
	WorkerThreadPool.wait_for_task_completion(behind_them)


func _at(picture: Image, point: Vector3) -> Color:
	var share: Vector2 = _camera.unproject_position(point) / get_viewport().get_visible_rect().size
	return picture.get_pixelv(share * Vector2(picture.get_size()))


func _count(picture: Image, test: Callable) -> int:
	var count: int = 0
	for y: int in picture.get_height():
		for x: int in picture.get_width():
			count += int(test.call(picture.get_pixel(x, y)))
	return count


func _is_backdrop(color: Color) -> bool:
	return color.r > 0.9 and color.b > 0.9 and color.g < 0.1
