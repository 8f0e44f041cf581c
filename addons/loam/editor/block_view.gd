@tool
extends SubViewportContainer
## One block in 3D. Dragging turns it.

const Models: GDScript = preload("models.gd")
const HEIGHT: float = 200.0
## As far as a block's other cells may be from its main one.
const REACH: int = 4

var model: MeshInstance3D = MeshInstance3D.new()

var _pivot: Node3D = Node3D.new()
var _camera: Camera3D = Camera3D.new()


func _init() -> void:
	stretch = true
	custom_minimum_size.y = HEIGHT * EditorInterface.get_editor_scale()
	var viewport: SubViewport = SubViewport.new()
	viewport.own_world_3d = true
	viewport.transparent_bg = true
	viewport.msaa_3d = Viewport.MSAA_4X
	_camera.fov = 30.0
	_camera.environment = Environment.new()
	_camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	_camera.environment.ambient_light_color = Color(0.6, 0.6, 0.6)
	var light: DirectionalLight3D = DirectionalLight3D.new()
	light.rotation_degrees = Vector3(-25.0, -25.0, 0.0)
	light.light_energy = 0.7
	# A block's front is towards -Z.
	_pivot.rotation_degrees = Vector3(-22.0, 150.0, 0.0)
	_pivot.add_child(_camera)
	_pivot.add_child(light)
	viewport.add_child(_pivot)
	viewport.add_child(model)
	add_child(viewport)


func _gui_input(event: InputEvent) -> void:
	var drag: InputEventMouseMotion = event as InputEventMouseMotion
	if drag != null and drag.button_mask & MOUSE_BUTTON_MASK_LEFT:
		_pivot.rotation.y -= drag.relative.x * 0.01
		_pivot.rotation.x = clampf(_pivot.rotation.x - drag.relative.y * 0.01, -1.5, 1.5)


## Shows `type` in those `states`. With neighbors, it has more of itself on two sides.
func show_block(
	type: LoamBlockType, states: Dictionary[String, String], has_neighbors: bool
) -> void:
	var copy: LoamBlockType = type.duplicate()
	copy.name = &"block"
	if has_neighbors:
		copy.connects_to = type.connects_to + PackedStringArray(["block"])
	var library: LoamLibrary = LoamLibrary.new()
	library.add_type(copy)
	var volume: LoamVolume = LoamVolume.create(Vector3i.ONE * (2 * REACH + 1))
	var steps: Array[Vector3i] = [Vector3i.ZERO, Vector3i.LEFT, Vector3i.BACK]
	for step: Vector3i in steps.slice(0, 3 if has_neighbors else 1):
		var cell: Vector3i = Vector3i.ONE * REACH + step
		volume.set_block(cell, copy.name)
		if type.growth_stages > 0:
			volume.set_level(cell, mini(type.growth_stages, 15))
		for state: String in states:
			volume.set_state(cell, state, states[state])
	model.mesh = Models.of(volume, library)
	if model.mesh != null and model.mesh.get_surface_count() > 0:
		var bounds: AABB = model.mesh.get_aabb()
		_pivot.position = bounds.get_center()
		_camera.position.z = maxf(bounds.size.length(), 1.5) * 1.9
