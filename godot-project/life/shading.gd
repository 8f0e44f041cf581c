class_name DemoShading
extends Node
## Lights its parent's model as the voxels there are lit. Godot's own lights know nothing of caves.

var world: LoamWorld

var _colors: Dictionary[StandardMaterial3D, Color] = {}

@onready var _model: Node3D = get_parent()


func _init(of_world: LoamWorld) -> void:
	world = of_world


func _ready() -> void:
	for part: MeshInstance3D in _model.find_children("*", "MeshInstance3D"):
		var material: StandardMaterial3D = part.material_override
		_colors[material] = material.albedo_color


func _process(_delta: float) -> void:
	var cell: Vector3i = world.global_to_cell(_model.global_position + Vector3.UP * 0.5)
	var sky: float = world.get_sky_light(cell) * sqrt(world.daylight)
	var least: float = maxf(2.0, 15.0 * sqrt(world.minimum_light))
	var light: Vector3 = Vector3(world.get_block_light(cell)).maxf(maxf(sky, least)) / 15.0
	for material: StandardMaterial3D in _colors:
		material.albedo_color = _colors[material] * Color(light.x, light.y, light.z)
