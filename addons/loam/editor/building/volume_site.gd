@tool
extends "site.gd"
## A scratch scene whose level stands for a volume. Each stroke is written back to that.

const FOLDER: String = "res://.godot/loam"
const SOURCE: StringName = &"loam_source"

## A `LoamVolume`, or the `LoamPiece` that has one.
var source: Resource

## The editor saves the file that the volume is in only while that is loaded.
var _files: Array[Resource] = []
## The volume as it was before any stroke.
var _original: LoamVolume
## The stored form of the volume when it last agreed with the level.
var _known: Dictionary


func _init(its_world: LoamWorld = null) -> void:
	super(its_world)
	var path: String = its_world.get_meta(SOURCE, "") if its_world else ""
	if not ResourceLoader.exists(path.get_slice("::", 0)):
		return
	_files.append(load(path.get_slice("::", 0)))
	source = ResourceLoader.get_cached_ref(path)
	if source == null or not obstacle_to(source).is_empty():
		source = null
		return
	_files.append(load(volume_of(source).resource_path.get_slice("::", 0)))
	_read_volume()


static func volume_of(resource: Resource) -> LoamVolume:
	return resource.volume if resource is LoamPiece else resource as LoamVolume


## Why changes to a volume or a piece could not be saved, or "" if they can.
static func obstacle_to(resource: Resource) -> String:
	if volume_of(resource) == null:
		return "The piece needs a volume."
	for part: Resource in [resource, volume_of(resource)]:
		var file: String = part.resource_path.get_slice("::", 0)
		if file.get_extension() not in ["tres", "res"] or FileAccess.file_exists(file + ".import"):
			return "Save the %s in a .tres file first." % part.get_class()
	return ""


## Opens a tab for building in `resource`, with the blocks of `library`.
static func open(resource: Resource, library: LoamLibrary) -> void:
	var file: String = resource.resource_path.get_slice("::", 0).get_file().get_basename()
	file = (file + " " + resource.resource_name).strip_edges().validate_filename()
	var path: String = FOLDER.path_join("%x/%s.tscn" % [resource.resource_path.hash(), file])
	if path not in EditorInterface.get_open_scenes():
		var root: LoamWorld = LoamWorld.new()
		root.name = "Volume"
		root.library = library
		root.generator = LoamFlatGenerator.new()
		root.generator.block = &"air"
		root.min_y = -16
		root.max_y = maxi(root.max_y, mini(volume_of(resource).size.y + 64, 4079))
		root.set_meta(SOURCE, resource.resource_path)
		var scene: PackedScene = PackedScene.new()
		scene.pack(root)
		root.free()
		DirAccess.make_dir_recursive_absolute(path.get_base_dir())
		ResourceSaver.save(scene, path)
	EditorInterface.open_scene_from_path(path)
	EditorInterface.set_main_screen_editor("3D")
	EditorInterface.edit_node(EditorInterface.get_edited_scene_root())


func get_marked() -> Resource:
	return source as LoamPiece


func get_frame() -> AABB:
	return AABB(Vector3.ZERO, volume_of(source).size)


func begin() -> LoamLevel:
	_read_volume()
	return super()


## A volume begins at zero, and grows to hold what is built beyond its other sides.
func commit(action: String) -> void:
	if level.get_bounds().position.minf(0.0) != Vector3.ZERO:
		warn("A volume has no cells below zero. Move its blocks further in first.")
		cancel()
	elif LoamVolume.create(_size_for(level)) == null:
		warn("A volume cannot be that large.")
		cancel()
	else:
		super(action)


func clip() -> void:
	for axis: int in 3:
		var corner: Vector3i = Vector3i.MAX
		corner[axis] = -1
		level.erase(Vector3i.MIN, corner)


func _apply(target: LoamLevel, before: LoamLevel, after: LoamLevel) -> void:
	_read_volume()
	super(target, before, after)
	_write_volume(target)


## Takes in what a script or another tab has done to the volume.
func _read_volume() -> void:
	var volume: LoamVolume = volume_of(source)
	var stored: Dictionary = volume._stored
	if stored == _known:
		return
	_known = stored
	_original = volume.duplicate()
	# Earlier steps of undo refer to the level, so it is kept.
	if world.built_level == null:
		world.built_level = LoamLevel.new()
	world.built_level.erase(Vector3i.MIN, Vector3i.MAX)
	world.built_level.paste(volume, Vector3i.ZERO)
	world._follow_level()


func _write_volume(cells: LoamLevel) -> void:
	var volume: LoamVolume = volume_of(source)
	volume._take_cells(cells.copy(Vector3i.ZERO, _size_for(cells) - Vector3i.ONE), _original)
	_known = volume._stored
	_note_edited(volume)


func _size_for(cells: LoamLevel) -> Vector3i:
	return _original.size.max(cells.get_bounds().end)
