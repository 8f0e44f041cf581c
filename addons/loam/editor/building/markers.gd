@tool
extends Node3D
## Marks a site's spawns and connectors, and a volume's box. It is hidden below the world, and no
## scene stores it.

const Lines: GDScript = preload("lines.gd")
const Site: GDScript = preload("site.gd")
const FRAME: Color = Color(1.0, 1.0, 1.0, 0.7)
const SPAWN: Color = Color(0.5, 1.0, 0.5)
const CONNECTOR: Color = Color(1.0, 0.5, 1.0)
const MAX_LABELS: int = 256

var labels: Node3D = Node3D.new()

var _lines: Lines = Lines.new()
var _site: Site


func _init(site: Site = null) -> void:
	_site = site
	add_child(_lines)
	add_child(labels)


func _ready() -> void:
	# These fire for each change in the inspector too, and for its undoing.
	var undo: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	undo.history_changed.connect(refresh, CONNECT_DEFERRED)
	undo.version_changed.connect(refresh, CONNECT_DEFERRED)
	refresh()


func _process(_delta: float) -> void:
	transform = _site.world.global_transform


func refresh() -> void:
	for label: Node in labels.get_children():
		label.free()
	_lines.begin()
	if _site.get_frame().has_volume():
		_lines.add_box(_site.get_frame(), FRAME)
	var marked: Resource = _site.get_marked()
	if marked != null:
		for spawn: LoamSpawn in marked.spawns.filter(is_instance_valid):
			_lines.add_box(AABB(spawn.position - Vector3(0.3, 0, 0.3), Vector3(0.6, 1, 0.6)), SPAWN)
			_label(spawn.type_name, spawn.position + Vector3.UP * 1.3, SPAWN)
	if marked is LoamPiece:
		for connector: LoamConnector in marked.connectors.filter(is_instance_valid):
			_mark(connector)
	_lines.end()


func _mark(connector: LoamConnector) -> void:
	var middle: Vector3 = Vector3(connector.cell) + Vector3.ONE * 0.5
	var way: Vector3 = connector.direction
	var tip: Vector3 = middle + way * 1.6
	_lines.add_cells(connector.cell, connector.cell, CONNECTOR)
	_lines.add_line(middle, tip, CONNECTOR)
	for side: Vector3 in [Vector3(way.y, way.z, way.x), Vector3(way.z, way.x, way.y)]:
		for spread: float in [-0.25, 0.25]:
			_lines.add_line(tip, tip - way * 0.5 + side * spread, CONNECTOR)
	_label(connector.name, tip + Vector3.UP * 0.5, CONNECTOR)


func _label(text: String, place: Vector3, color: Color) -> void:
	if labels.get_child_count() < MAX_LABELS:
		var label: Label3D = Label3D.new()
		label.auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
		label.text = text
		label.modulate = color
		label.position = place
		label.pixel_size = 0.012
		label.billboard = BaseMaterial3D.BILLBOARD_ENABLED
		label.no_depth_test = true
		labels.add_child(label)
