class_name DemoYard
extends RefCounted
## A level place with a pen of cats, a workshop behind a drawbridge, and a mine with a blob in it.
## A cottage stands beside it.

const RADIUS: int = 15
## These are from its middle.
const PEN: Vector3i = Vector3i(-13, 0, -6)
const DOOR: Vector3i = PEN + Vector3i(4, 0, 0)
const WINCH: Vector3i = Vector3i(2, 0, -5)
const WORKSHOP: Vector3i = Vector3i(10, 0, -3)
const MINE: Vector3i = Vector3i(0, 0, 8)
const COTTAGE: Vector3i = Vector3i(-35, 0, -4)
## The portal takes the first of these that players have not built on, or else the last.
const PORTAL_PLACES: Array[Vector3i] = [
	Vector3i(-8, 0, 11), Vector3i(11, 0, 12), Vector3i(-12, 0, -9), Vector3i(11, 0, -10)
]

var _world: LoamWorld
var _objects: LoamObjects
var _middle: Vector3i


func _init(world: LoamWorld, objects: LoamObjects, middle: Vector3i) -> void:
	_world = world
	_objects = objects
	_middle = middle


func lay_out() -> void:
	_fill(Vector3i(-RADIUS, 0, -RADIUS), Vector3i(RADIUS, 40, RADIUS), &"air")
	_fill(Vector3i(-RADIUS, -12, -RADIUS), Vector3i(RADIUS, -2, RADIUS), &"dirt")
	_fill(Vector3i(-RADIUS, -1, -RADIUS), Vector3i(RADIUS, -1, RADIUS), &"grass")

	_fill(PEN, PEN + Vector3i(8, 0, 8), &"planks")
	_fill(PEN + Vector3i.UP, PEN + Vector3i(8, 1, 8), &"glass")
	_fill(PEN + Vector3i(1, 0, 1), PEN + Vector3i(7, 1, 7), &"air")
	_put(&"door", DOOR)
	for coat: int in 2:
		_put(&"cat", PEN + Vector3i(2 + 4 * coat, 0, 4), {"age": 30, "coat": coat})

	_fill(WORKSHOP + Vector3i(-6, -2, -5), WORKSHOP + Vector3i(4, -1, 5), &"water")
	_fill(WORKSHOP + Vector3i(-4, -2, -3), WORKSHOP + Vector3i(2, -1, 3), &"cobblestone")
	_fill(WORKSHOP + Vector3i(2, 0, -3), WORKSHOP + Vector3i(2, 1, -2), &"log")
	_put(&"drawbridge", WINCH)
	_put(&"workshop", WORKSHOP)
	for cell: Vector3i in [WORKSHOP + Vector3i(1, 0, 2), DOOR + Vector3i(2, 0, -1)]:
		_fill(cell, cell, &"torch")

	DemoCottage.new(_world, _middle + COTTAGE).build()
	DemoMine.dig(_world, _middle + MINE)
	_put(&"blob", DemoMine.floor_under(MINE) + Vector3i(0, 0, DemoMine.LENGTH - 4))


func _fill(from: Vector3i, to: Vector3i, block: StringName) -> void:
	_world.fill_box(_middle + from, _middle + to, block)


func _put(type: StringName, cell: Vector3i, properties: Dictionary = {}) -> void:
	_objects.spawn(type, _world.cell_to_global(_middle + cell) + Vector3.DOWN * 0.5, properties)
