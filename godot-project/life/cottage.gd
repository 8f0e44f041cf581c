class_name DemoCottage
extends RefCounted
## A furnished cottage with a fenced field and a pond, all of starter blocks and with no script.

## These are from the front left corner of its floor. Its front looks towards +Z.
const LOT: Array[Vector3i] = [Vector3i(-3, 0, -9), Vector3i(19, 0, 12)]
const DOOR: Vector3i = Vector3i(4, 0, 0)
const FURNACE: Vector3i = Vector3i(7, 0, -5)
const FIELD: Vector3i = Vector3i(11, 0, -6)
const POND: Vector3i = Vector3i(12, -1, 7)
const WIDTH: int = 9
const DEPTH: int = 7

var _world: LoamWorld
var _corner: Vector3i


func _init(world: LoamWorld, corner: Vector3i) -> void:
	_world = world
	_corner = corner


func build() -> void:
	_fill(LOT[0], LOT[1] + Vector3i.UP * 40, &"air")
	_fill(LOT[0] + Vector3i.DOWN * 12, LOT[1] + Vector3i.DOWN * 2, &"dirt")
	_fill(LOT[0] + Vector3i.DOWN, LOT[1] + Vector3i.DOWN, &"grass")
	_fill(DOOR + Vector3i(0, -1, 1), DOOR + Vector3i(0, -1, 4), &"gravel")
	_fill(DOOR + Vector3i(0, -1, 4), Vector3i(LOT[1].x, -1, 4), &"gravel")
	_build_walls()
	_build_roof()
	_furnish()
	_sow_field()
	_dig_pond()


func _build_walls() -> void:
	var far: Vector3i = Vector3i(WIDTH - 1, 0, 1 - DEPTH)
	_fill(Vector3i.DOWN, far + Vector3i.UP * 3, &"planks")
	_fill(Vector3i.ZERO, far, &"cobblestone")
	_fill(Vector3i(1, 0, -1), far + Vector3i(-1, 3, 1), &"air")
	for post: Vector3i in [Vector3i.ZERO, far, Vector3i(far.x, 0, 0), Vector3i(0, 0, far.z)]:
		_fill(post, post + Vector3i.UP * 3, &"log")
	for window: Vector3i in [Vector3i(1, 1, 0), Vector3i(6, 1, 0), Vector3i(3, 1, far.z)]:
		_fill(window, window + Vector3i(1, 1, 0), &"pane")
	_fill(Vector3i(far.x, 1, -2), Vector3i(far.x, 2, -3), &"pane")
	_put(&"door", DOOR, Vector3.BACK)
	for side: int in [-1, 1]:
		_hang(&"torch", DOOR + Vector3i(side, 2, 1), Vector3.BACK)


## Each course is a ring of stairs, which find their own corners.
func _build_roof() -> void:
	for course: int in 4:
		var low: Vector3i = Vector3i(course - 1, course + 3, course - DEPTH)
		var high: Vector3i = Vector3i(WIDTH - course, course + 3, 1 - course)
		for z: int in range(low.z + 1, high.z):
			_put(&"stone_stairs", Vector3i(low.x, low.y, z), Vector3.LEFT)
			_put(&"stone_stairs", Vector3i(high.x, low.y, z), Vector3.RIGHT)
		for x: int in range(low.x, high.x + 1):
			_put(&"stone_stairs", Vector3i(x, low.y, low.z), Vector3.FORWARD)
			_put(&"stone_stairs", Vector3i(x, low.y, high.z), Vector3.BACK)
		if course > 0:
			_fill(low + Vector3i(1, 0, 1), high - Vector3i(1, 0, 1), &"planks")
	_fill(Vector3i(3, 7, -3), Vector3i(WIDTH - 4, 7, -3), &"stone_slab")
	_fill(FURNACE + Vector3i.UP, FURNACE + Vector3i.UP * 6, &"brick")
	_put(&"wall", FURNACE + Vector3i.UP * 7)


func _furnish() -> void:
	_put(&"bed", Vector3i(1, 0, -4), Vector3.BACK)
	_put(&"chest", Vector3i(3, 0, -5), Vector3.BACK)
	_put(&"furnace[lit=true]", FURNACE, Vector3.BACK)
	_put(&"fence", Vector3i(6, 0, -2))
	_put(&"trapdoor", Vector3i(6, 1, -2))
	_put(&"wood_stairs", Vector3i(7, 0, -2), Vector3.LEFT)
	_hang(&"torch", Vector3i(1, 2, -3), Vector3.RIGHT)
	for y: int in 3:
		_hang(&"ladder", Vector3i(5, y, -5), Vector3.BACK)
	_put(&"wood_slab", Vector3i(6, 2, -5))


func _sow_field() -> void:
	var far: Vector3i = FIELD + Vector3i(7, 0, 8)
	_fill(FIELD, far, &"fence")
	_fill(FIELD + Vector3i(1, 0, 1), far - Vector3i(1, 0, 1), &"air")
	_put(&"gate", Vector3i(FIELD.x + 3, 0, far.z), Vector3.BACK)
	for post: Vector3i in [far, Vector3i(FIELD.x, 0, far.z)]:
		_put(&"torch", post + Vector3i.UP)
	for x: int in range(FIELD.x + 1, far.x):
		_fill(Vector3i(x, -1, FIELD.z + 1), Vector3i(x, -1, far.z - 2), &"dirt")
		for z: int in range(FIELD.z + 1, far.z - 1):
			_put(&"wheat", Vector3i(x, 0, z))
			_world.set_level(_corner + Vector3i(x, 0, z), mini(7, 2 * (x - FIELD.x)))


## The steps and the jetty's posts stand in the water, and hold it.
func _dig_pond() -> void:
	_fill(POND + Vector3i(-4, -2, -1), POND + Vector3i(4, -2, 4), &"sand")
	_fill(POND + Vector3i(-4, -1, 0), POND + Vector3i(4, 0, 3), &"water")
	_fill(POND + Vector3i(-3, -1, -1), POND + Vector3i(3, 0, 4), &"water")
	for x: int in [-2, -1]:
		_put(&"stone_stairs", POND + Vector3i(x, 0, -1), Vector3.BACK)
	_fill(POND + Vector3i(2, -1, 1), POND + Vector3i(2, 0, 1), &"fence")
	_fill(POND + Vector3i(2, 1, -2), POND + Vector3i(2, 1, 1), &"wood_slab")
	_fill(Vector3i(0, 0, 6), Vector3i(5, 0, 6), &"wall")
	for x: int in [1, 2, 6, 7]:
		_put(&"yellow_flower" if x % 2 == 0 else &"flower", Vector3i(x, 0, 1))


func _fill(from: Vector3i, to: Vector3i, block: StringName) -> void:
	_world.fill_box(_corner + from, _corner + to, block)


func _put(block: StringName, cell: Vector3i, front: Vector3 = Vector3.FORWARD) -> void:
	_world.set_block(
		_corner + cell, block, LoamWorld.orientation_from_basis(Basis.looking_at(front))
	)


## Puts a block on the wall that looks in the direction `outwards`.
func _hang(block: StringName, cell: Vector3i, outwards: Vector3) -> void:
	var turn: Basis = Basis.looking_at(Vector3.UP, outwards)
	_world.set_block(_corner + cell, block, LoamWorld.orientation_from_basis(turn))
