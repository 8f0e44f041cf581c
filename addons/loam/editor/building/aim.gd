@tool
extends RefCounted
## The face of a block that the mouse points at.

var cell: Vector3i
var normal: Vector3i = Vector3i.UP
## How far above the cell's floor that is.
var height: float = 1.0
## The mouse's ray, in the world's cells.
var origin: Vector3
var direction: Vector3


func _init(
	world: LoamWorld = null, from: Vector3 = Vector3.ZERO, way: Vector3 = Vector3.DOWN
) -> void:
	var inverse: Transform3D = world.global_transform.affine_inverse() if world else Transform3D()
	origin = inverse * from
	direction = (inverse.basis * way).normalized()


## The cell where the ray meets the plane through `point`, or null if it does not do so nearby.
func cell_on_plane(plane_normal: Vector3, point: Vector3) -> Variant:
	var met: Variant = Plane(plane_normal, point).intersects_ray(origin, direction)
	return Vector3i(met.floor()) if met != null and met.distance_to(origin) < 1024.0 else null


## The cell that the ray points at among those beside `start`, in a layer that faces `layer_normal`.
## `side` is 1 to point at the layer's front, and -1 at its back.
func cell_in_layer(start: Vector3i, layer_normal: Vector3i, side: int) -> Variant:
	var face: Vector3 = Vector3(start) + Vector3.ONE * 0.5 + layer_normal * (0.499 * side)
	return cell_on_plane(layer_normal, face)


## The cells from one to the other, both included.
static func line(from: Vector3i, to: Vector3i) -> Array[Vector3i]:
	var way: Vector3i = (to - from).abs()
	var steps: int = way[way.max_axis_index()]
	var cells: Array[Vector3i] = [from]
	for step: int in range(1, steps + 1):
		cells.append(from + Vector3i((Vector3(to - from) * step / steps).round()))
	return cells
