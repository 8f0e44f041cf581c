class_name DemoRain
extends MultiMeshInstance3D
## Shows the simulation's showers: drops down to the ground round the camera.

const RADIUS: int = 18
const HEIGHT: float = 14.0
const COLOR: Color = Color(0.8, 0.87, 0.97)

@export var simulation: LoamSimulation

var _next_row: int = 0


func _ready() -> void:
	multimesh.instance_count = (2 * RADIUS) ** 2


func _process(delta: float) -> void:
	if not visible:
		return
	var world: LoamWorld = simulation.world
	var eye: Vector3i = world.global_to_cell(get_viewport().get_camera_3d().global_position)
	var material: ShaderMaterial = material_override
	material.set_shader_parameter(&"color", COLOR * sqrt(world.daylight))
	# A few rows a frame are enough to keep up with a player.
	for row: int in ceili(minf(delta * 8.0, 1.0) * 2 * RADIUS):
		_next_row = (_next_row + 1) % (2 * RADIUS)
		for x: int in range(eye.x - RADIUS, eye.x + RADIUS):
			_place(world, Vector3i(x, eye.y, eye.z - RADIUS + _next_row))


func _place(world: LoamWorld, cell: Vector3i) -> void:
	var top: float = cell.y + HEIGHT
	var bottom: float = maxf(world.get_surface_y(cell.x, cell.z), cell.y - HEIGHT)
	var is_wet: bool = simulation.is_raining_at(Vector3i(cell.x, int(top), cell.z))
	var scatter: Vector2 = Vector2.from_angle(hash(Vector2i(cell.x, cell.z)) % 628 / 100.0) * 0.4
	var middle: Vector3 = Vector3(
		cell.x + 0.5 + scatter.x, (top + bottom) / 2.0, cell.z + 0.5 + scatter.y
	)
	var size: Basis = Basis.from_scale(Vector3(1.0, top - bottom if is_wet else 0.0, 1.0))
	var index: int = posmod(cell.x, 2 * RADIUS) * 2 * RADIUS + posmod(cell.z, 2 * RADIUS)
	multimesh.set_instance_transform(index, world.global_transform * Transform3D(size, middle))
