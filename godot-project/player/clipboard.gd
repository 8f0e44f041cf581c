class_name DemoClipboard
extends Node
## A selected box, a copy of it, and how that is turned.

## Keeps a copy within what a guest may paste.
const MAX_SIDE: int = 128

var selection: AABB
var volume: LoamVolume
var orientation: int = 0


## The box between two cells, and height more above them.
func select(from: Vector3i, to: Vector3i, height: int) -> void:
	var way: Vector3i = (to - from).clampi(1 - MAX_SIDE, MAX_SIDE - 1)
	var size: Vector3i = way.abs() + Vector3i(1, 1 + height, 1)
	selection = AABB(from.min(from + way), size.mini(MAX_SIDE))


## Gives whether there was anything to copy.
func copy(world: LoamWorld) -> bool:
	if not selection.has_volume():
		return false
	volume = world.copy(Vector3i(selection.position), Vector3i(selection.end) - Vector3i.ONE)
	orientation = 0
	return volume != null


## A quarter turn about that axis.
func turn(axis: Vector3) -> void:
	var turned: Basis = LoamWorld.orientation_to_basis(orientation).rotated(axis, PI / 2.0)
	orientation = LoamWorld.orientation_from_basis(turned)


## Where the copy goes, with the middle of its floor on cell.
func box_over(cell: Vector3i) -> AABB:
	var size: Vector3 = (LoamWorld.orientation_to_basis(orientation) * Vector3(volume.size)).abs()
	return AABB(Vector3(cell) - (size.round() * Vector3(0.5, 0.0, 0.5)).floor(), size.round())


func paste(world: LoamWorld, cell: Vector3i) -> Error:
	return world.paste(volume, Vector3i(box_over(cell).position), orientation)
