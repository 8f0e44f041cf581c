class_name DemoMine
extends RefCounted
## A gallery whose roof rests on two props alone. Cut both, and it caves in.

const DEPTH: int = 10
const LENGTH: int = 12
const PROPS: Array[Vector3i] = [Vector3i(-2, 0, 4), Vector3i(2, 0, 8)]


## The middle of the near end of its floor, given the top of its stairs.
static func floor_under(mouth: Vector3i) -> Vector3i:
	return mouth + Vector3i(0, -DEPTH, DEPTH + 1)


static func dig(world: LoamWorld, mouth: Vector3i) -> void:
	var start: Vector3i = floor_under(mouth)
	world.fill_box(start + Vector3i(-6, -1, -1), start + Vector3i(6, 7, LENGTH + 1), &"stone")
	world.fill_box(start + Vector3i(-5, 0, 0), start + Vector3i(5, 6, LENGTH), &"air")
	world.fill_box(start + Vector3i(-4, 4, 1), start + Vector3i(4, 5, LENGTH - 1), &"stone")
	for prop: Vector3i in PROPS:
		world.fill_box(start + prop, start + prop + Vector3i.UP * 2, &"log")
		world.fill_box(start + Vector3i(-3, 3, prop.z), start + Vector3i(3, 3, prop.z), &"planks")
		world.fill_box(
			start + Vector3i(-4, 4, prop.z + 2),
			start + Vector3i(prop.x, 4, prop.z + 2),
			&"coal_ore"
		)
		world.fill_box(
			start + Vector3i(prop.x * 3, 0, 5), start + Vector3i(prop.x * 3, 1, 7), &"gold_ore"
		)
		world.set_block(start + Vector3i(-5, 0, prop.z - 2), &"torch")
		world.set_block(start + Vector3i(5, 0, prop.z), &"torch")
	for step: int in range(1, DEPTH + 1):
		var tread: Vector3i = mouth + Vector3i(0, -step, step)
		world.fill_box(
			tread + Vector3i(-2, -1, 0), tread + Vector3i(2, mini(step - 1, 4), 0), &"cobblestone"
		)
		world.fill_box(tread + Vector3i.LEFT, tread + Vector3i(1, 3, 0), &"air")
		for x: int in range(-1, 2):
			world.set_block(
				tread + Vector3i.RIGHT * x,
				&"stairs",
				LoamWorld.orientation_from_basis(Basis(Vector3.UP, PI))
			)
	for x: int in [-2, 2]:
		world.fill_box(mouth + Vector3i(x, 0, 1), mouth + Vector3i(x, 2, 1), &"log")
		world.set_block(mouth + Vector3i(x, 0, 0), &"torch")
	world.fill_box(mouth + Vector3i(-2, 3, 1), mouth + Vector3i(2, 3, 1), &"slab")
