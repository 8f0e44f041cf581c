class_name DemoYard
extends RefCounted
## A level place with a pen of cats, a workshop behind a drawbridge, and a mine with a blob in it.

const RADIUS: int = 15
## These are from its middle.
const PEN: Vector3i = Vector3i(-13, 0, -6)
const DOOR: Vector3i = PEN + Vector3i(4, 0, 0)
const WINCH: Vector3i = Vector3i(2, 0, -5)
const WORKSHOP: Vector3i = Vector3i(10, 0, -3)
const MINE: Vector3i = Vector3i(0, 0, 8)


static func lay_out(world: LoamWorld, objects: LoamObjects, middle: Vector3i) -> void:
	var fill: Callable = func(from: Vector3i, to: Vector3i, block: StringName) -> void:
		world.fill_box(middle + from, middle + to, block)
	var put: Callable = func(type: StringName, cell: Vector3i, properties: Dictionary = {}) -> void:
		objects.spawn(type, world.cell_to_global(middle + cell) + Vector3.DOWN * 0.5, properties)

	fill.call(Vector3i(-RADIUS, 0, -RADIUS), Vector3i(RADIUS, 40, RADIUS), &"air")
	fill.call(Vector3i(-RADIUS, -12, -RADIUS), Vector3i(RADIUS, -2, RADIUS), &"dirt")
	fill.call(Vector3i(-RADIUS, -1, -RADIUS), Vector3i(RADIUS, -1, RADIUS), &"grass")

	fill.call(PEN, PEN + Vector3i(8, 0, 8), &"planks")
	fill.call(PEN + Vector3i.UP, PEN + Vector3i(8, 1, 8), &"glass")
	fill.call(PEN + Vector3i(1, 0, 1), PEN + Vector3i(7, 1, 7), &"air")
	put.call(&"door", DOOR)
	for coat: int in 2:
		put.call(&"cat", PEN + Vector3i(2 + 4 * coat, 0, 4), {"age": 30, "coat": coat})

	fill.call(WORKSHOP + Vector3i(-6, -2, -5), WORKSHOP + Vector3i(4, -1, 5), &"water")
	fill.call(WORKSHOP + Vector3i(-4, -2, -3), WORKSHOP + Vector3i(2, -1, 3), &"cobblestone")
	fill.call(WORKSHOP + Vector3i(2, 0, -3), WORKSHOP + Vector3i(2, 1, -2), &"log")
	put.call(&"drawbridge", WINCH)
	put.call(&"workshop", WORKSHOP)
	for cell: Vector3i in [WORKSHOP + Vector3i(1, 0, 2), DOOR + Vector3i(2, 0, -1)]:
		fill.call(cell, cell, &"torch")

	DemoMine.dig(world, middle + MINE)
	put.call(&"blob", DemoMine.floor_under(MINE) + Vector3i(0, 0, DemoMine.LENGTH - 4))
