extends "res://tests/support/case.gd"
## What tests of Godot's physics extend.


## A flat world with a viewer at the origin, once it has its physics shapes.
func viewed_world(properties: Dictionary = {}) -> LoamWorld:
	var world: LoamWorld = flat_world(properties.merged({"frame_budget_msec": 100.0}))
	add(LoamViewer.new(), {"view_distance": 48, "far_distance": 0, "collision_distance": 48})
	equal(await world.flush(), OK)
	return world


## Adds a body or an area with one shape.
func add_shaped(
	node: CollisionObject3D, shape: Shape3D, properties: Dictionary, parent: Node = self
) -> Variant:
	add(CollisionShape3D.new(), {"shape": shape}, node)
	return add(node, properties, parent)


func crate(position: Vector3, properties: Dictionary = {}) -> RigidBody3D:
	return add_shaped(RigidBody3D.new(), box(), properties.merged({"position": position}))


func box(size: Vector3 = Vector3.ONE) -> BoxShape3D:
	var shape: BoxShape3D = BoxShape3D.new()
	shape.size = size
	return shape


func material(friction: float, bounce: float = 0.0) -> PhysicsMaterial:
	var made: PhysicsMaterial = PhysicsMaterial.new()
	made.friction = friction
	made.bounce = bounce
	return made


## The list that the name of each of the signals is added to as it fires.
func record_names(signals: Array[Signal]) -> Array:
	var names: Array = []
	for source: Signal in signals:
		source.connect(func(..._arguments: Array) -> void: names.append(source.get_name()))
	return names
