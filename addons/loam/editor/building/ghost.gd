@tool
extends Node3D
## Shows what a click will do, and the selection.

const Lines: GDScript = preload("lines.gd")
const Models: GDScript = preload("../models.gd")
const ADDING: Color = Color(0.45, 0.85, 1.0)
const REMOVING: Color = Color(1.0, 0.4, 0.3)
const SELECTED: Color = Color(1.0, 0.75, 0.25)
## As far as a block's other cells may be from its main one.
const REACH: int = 4
## A larger volume shows only its box.
const MAX_MODEL_CELLS: int = 1 << 21

var outline: Lines = Lines.new()
var model: MeshInstance3D = MeshInstance3D.new()

var _selection: Lines = Lines.new()
var _library: LoamLibrary
## What the model was made from: a block's text or a volume.
var _modelled: Variant


func _init(library: LoamLibrary = null) -> void:
	_library = library
	model.transparency = 0.35
	model.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	for child: Node in [outline, model, _selection]:
		add_child(child)


func clear() -> void:
	outline.begin()
	outline.end()
	model.hide()


func show_selection(corners: Array[Vector3i]) -> void:
	_selection.begin()
	if not corners.is_empty():
		_selection.add_cells(corners[0], corners[1], SELECTED)
	_selection.end()


func show_box(from: Vector3i, to: Vector3i, is_removed: bool = false) -> void:
	model.hide()
	outline.begin()
	outline.add_cells(from, to, REMOVING if is_removed else ADDING)
	outline.end()


func show_cells(cells: Array[Vector3i]) -> void:
	model.hide()
	outline.begin()
	for cell: Vector3i in cells:
		outline.add_cells(cell, cell, ADDING)
	outline.end()


func show_block(block: String, cell: Vector3i, orientation: int) -> void:
	show_box(cell, cell)
	if not is_same(_modelled, block):
		var volume: LoamVolume = LoamVolume.create(Vector3i.ONE * (2 * REACH + 1))
		volume.set_block(Vector3i.ONE * REACH, block)
		_model(volume, block)
	var middle: Vector3 = Vector3.ONE * 0.5
	var turned: Transform3D = Transform3D(LoamWorld.orientation_to_basis(orientation), middle)
	model.transform = turned.translated(cell).translated_local(-middle - Vector3.ONE * REACH)
	model.show()


func show_volume(volume: LoamVolume, at: Vector3i, turn: Basis, is_mirrored: bool) -> void:
	var pose: Basis = turn * Basis.from_scale(Vector3(-1.0 if is_mirrored else 1.0, 1.0, 1.0))
	var diagonal: Vector3 = (pose * Vector3(volume.size)).round()
	show_box(at, at + Vector3i(diagonal.abs()) - Vector3i.ONE)
	if not is_same(_modelled, volume):
		_model(volume, volume)
	model.transform = Transform3D(pose, Vector3(at) - diagonal.minf(0.0))
	model.show()


func show_brush(brush: LoamBrush, cell: Vector3i) -> void:
	var is_removed: bool = brush.mode == LoamBrush.MODE_CARVE
	if brush.shape == LoamBrush.SHAPE_BOX:
		show_box(cell - Vector3i.ONE * brush.radius, cell + Vector3i.ONE * brush.radius, is_removed)
		return
	var middle: Vector3 = Vector3(cell) + Vector3.ONE * 0.5
	var radius: float = brush.radius + 0.5
	var color: Color = REMOVING if is_removed else ADDING
	model.hide()
	outline.begin()
	for axis: Vector3 in [Vector3.RIGHT, Vector3.UP, Vector3.BACK]:
		if brush.shape == LoamBrush.SHAPE_SPHERE:
			outline.add_circle(middle, axis, radius, color)
		else:
			var up: float = axis.x - axis.z
			outline.add_circle(middle + Vector3.UP * up * radius, Vector3.UP, radius, color)
	outline.end()


func _model(volume: LoamVolume, source: Variant) -> void:
	_modelled = source
	var is_small: bool = volume.size.x * volume.size.y * volume.size.z <= MAX_MODEL_CELLS
	model.mesh = Models.of(volume, _library) if is_small else null
