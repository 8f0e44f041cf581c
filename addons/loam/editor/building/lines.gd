@tool
extends MeshInstance3D
## Coloured lines that are bright in the open, and faint behind blocks.

const CIRCLE_STEPS: int = 48

var _points: PackedVector3Array = []
var _colors: PackedColorArray = []


func _init() -> void:
	cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	var seen: StandardMaterial3D = StandardMaterial3D.new()
	seen.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	seen.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	seen.vertex_color_use_as_albedo = true
	seen.vertex_color_is_srgb = true
	seen.disable_fog = true
	var hidden: StandardMaterial3D = seen.duplicate()
	hidden.no_depth_test = true
	hidden.albedo_color.a = 0.3
	seen.next_pass = hidden
	material_override = seen


func begin() -> void:
	_points.clear()
	_colors.clear()


func end() -> void:
	var lines: ArrayMesh = null
	if not _points.is_empty():
		var arrays: Array = []
		arrays.resize(Mesh.ARRAY_MAX)
		arrays[Mesh.ARRAY_VERTEX] = _points
		arrays[Mesh.ARRAY_COLOR] = _colors
		lines = ArrayMesh.new()
		lines.add_surface_from_arrays(Mesh.PRIMITIVE_LINES, arrays)
	mesh = lines


func add_line(from: Vector3, to: Vector3, color: Color) -> void:
	_points.append_array([from, to])
	_colors.append_array([color, color])


## The box round two corner cells.
func add_cells(from: Vector3i, to: Vector3i, color: Color) -> void:
	add_box(AABB(from.min(to), (to - from).abs() + Vector3i.ONE), color)


func add_box(box: AABB, color: Color) -> void:
	# A line that lay in a block's face would flicker.
	var grown: AABB = box.grow(0.02)
	for corner: int in 8:
		for bit: int in [1, 2, 4]:
			if not corner & bit:
				add_line(grown.get_endpoint(corner), grown.get_endpoint(corner | bit), color)


func add_circle(middle: Vector3, axis: Vector3, radius: float, color: Color) -> void:
	var spoke: Vector3 = Vector3(axis.y, axis.z, axis.x) * radius
	for step: int in CIRCLE_STEPS:
		var next: Vector3 = spoke.rotated(axis, TAU / CIRCLE_STEPS)
		add_line(middle + spoke, middle + next, color)
		spoke = next
