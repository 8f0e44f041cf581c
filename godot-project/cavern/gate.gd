class_name DemoGate
extends RefCounted
## A portal in a frame of bedrock. It has a back, so players come out walking away from the other.

## How far in front of a gate players arrive, in cells.
const ARRIVAL_DISTANCE: int = 3

var _objects: LoamObjects
var _foot: Vector3i
var _front: int


## The foot is the cell in the middle of the threshold. The gate opens to +Z if front is 1, and to
## -Z if it is -1.
func _init(objects: LoamObjects, foot: Vector3i, front: int) -> void:
	_objects = objects
	_foot = foot
	_front = front


## Whether there is only air where it would stand. The place must be loaded.
func has_room() -> bool:
	var room: LoamVolume = _objects.world.copy(_cell(-3, 0, -1), _cell(3, 6, 4))
	return room.count(&"air") == room.size.x * room.size.y * room.size.z


func build(other: DemoGate) -> void:
	_fill(_cell(-3, 0, -1), _cell(3, 6, 4), &"air")
	_fill(_cell(-2, -1, 1), _cell(2, -1, 4), &"cobblestone")
	_fill(_cell(-3, -1, -1), _cell(3, 1, 0), &"bedrock")
	_fill(_cell(-2, 2, -1), _cell(2, 4, 0), &"bedrock")
	_fill(_cell(-1, 5, -1), _cell(1, 5, 0), &"bedrock")
	_fill(_cell(-1, 0, 0), _cell(1, 3, 0), &"air")
	for cell: Vector3i in [_cell(-3, 2, 0), _cell(3, 2, 0), _cell(0, 5, 0), _cell(0, 6, 0)]:
		_fill(cell, cell, &"crystal")
	# Behind the portal, these two mix their light to violet.
	_fill(_cell(0, 1, -1), _cell(0, 1, -1), &"blue_lamp")
	_fill(_cell(0, 3, -1), _cell(0, 3, -1), &"red_lamp")
	var goal: Dictionary = {"to_world": other.world_name(), "to_place": other.arrival()}
	_objects.spawn(&"portal", _feet_in(_foot), goal)


func world_name() -> StringName:
	return _objects.world.world_name


func arrival() -> Vector3:
	return _feet_in(_cell(0, 0, ARRIVAL_DISTANCE))


func _cell(across: int, up: int, forward: int) -> Vector3i:
	return _foot + Vector3i(across, up, forward * _front)


func _feet_in(cell: Vector3i) -> Vector3:
	return Vector3(cell) + Vector3(0.5, 0.0, 0.5)


func _fill(from: Vector3i, to: Vector3i, block: StringName) -> void:
	_objects.world.fill_box(from, to, block)
