extends DemoFigure

@onready var _cube: MeshInstance3D = $Cube


func dress() -> void:
	var objects: LoamObjects = get_parent()
	var block: StringName = object.get_property(&"block")
	var material: StandardMaterial3D = _cube.material_override
	# The library is the main world's.
	var main_world: LoamWorld = objects.world.main_world
	var library: LoamLibrary = (main_world if main_world != null else objects.world).library
	material.albedo_texture = library.get_type(block).texture


func animate() -> void:
	_cube.rotation.y = seconds * 1.5 + object.id
	_cube.position.y = 0.22 + sin(seconds * 2.5) * 0.05
