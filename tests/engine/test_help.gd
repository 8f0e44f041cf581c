extends "res://tests/support/case.gd"
## The help pages as a real editor shows them. `--doctool` would leave their descriptions out.

const Files: GDScript = preload("res://tests/support/files.gd")
const EXTENSION: String = "res://addons/loam/loam.gdextension"
const PROJECT: Dictionary = {
	"project.godot":
	'config_version=5\n[editor_plugins]\nenabled=["res://addons/reader/plugin.cfg"]\n',
	"addons/reader/plugin.cfg":
	'[plugin]\nname="Reader"\ndescription=""\nauthor=""\nversion=""\nscript="help_reader.gd"\n',
	".godot/extension_list.cfg": "res://loam.gdextension\n",
}
## Scripts cannot name these, and they have no pages.
const INTERNAL: Array[String] = [
	"LoamEditorPlugin",
	"LoamExportPlugin",
	"LoamHeartbeat",
	"LoamLuauLoader",
	"LoamLuauSaver",
	"LoamMultiplayerPeer",
	"LoamSentinel"
]
## What the help may name besides members and arguments: Loam's messages, and some of Godot's names.
const OTHER_NAMES: Array[String] = [
	"picked_up", "entered_fluid", "auth_callback", "multiplayer_peer", "_exit_tree"
]
const BLANK: String = "There is currently no description"
const BULLET: String = "●"

var _names: Dictionary[String, bool] = {}


func test_every_class_and_member_is_described_and_names_only_what_exists() -> void:
	var types: Array = Array(ClassDB.get_class_list()).filter(
		func(type: String) -> bool: return type.begins_with("Loam") and type not in INTERNAL
	)
	var pages: Dictionary = _read_pages(types)
	# The first editor of a Godot version makes its cache of help, and shows no extension's.
	if BLANK in pages.get("LoamWorld", BLANK):
		pages = _read_pages(types)
	equal(pages.size(), types.size())
	_learn_names(types)
	for type: String in pages:
		_check_descriptions(type, pages[type])
		_check_references(type, pages[type])


func _read_pages(types: Array) -> Dictionary:
	var folder: DirAccess = DirAccess.create_temp("help")
	var project: String = folder.get_current_dir()
	for file: String in PROJECT:
		Files.write(project.path_join(file), PROJECT[file].to_utf8_buffer())
	DirAccess.copy_absolute(
		"res://tests/support/help_reader.gd", project + "/addons/reader/help_reader.gd"
	)
	# The library alone, so that the editor has nothing to import.
	var extension: ConfigFile = ConfigFile.new()
	extension.load(EXTENSION)
	extension.erase_section("icons")
	for platform: String in extension.get_section_keys("libraries"):
		var library: String = EXTENSION.get_base_dir().path_join(
			extension.get_value("libraries", platform)
		)
		extension.set_value("libraries", platform, ProjectSettings.globalize_path(library))
	extension.save(project + "/loam.gdextension")

	var arguments: Array = ["--headless", "--editor", "--path", project, "--quit-after", "20000"]
	var output: Array = []
	equal(OS.execute(OS.get_executable_path(), arguments + ["--"] + types, output, true), 0)
	check("ERROR" not in output[0], output[0].right(3000))
	var json: String = FileAccess.get_file_as_string(project + "/pages.json")
	return JSON.parse_string(json) if json else {}


func _check_descriptions(type: String, page: String) -> void:
	var entries: PackedStringArray = page.split(BULLET)
	check(BLANK not in entries[0], type + " has no description")
	for entry: String in entries.slice(1):
		# Where a constant has none, the page says nothing, and may go on with a heading.
		var is_described: bool = _pattern(r"^.*\n\s*?\t *\S").search(entry) != null
		check(is_described and BLANK not in entry, type + " lacks:" + entry.get_slice("\n", 0))
	var described: String = page.substr(page.find(BULLET))
	for member: String in _members(type, true):
		# Accessors are listed under their properties, and private members not at all.
		check(member in described or member.begins_with("_"), "%s lacks %s" % [type, member])


func _check_references(type: String, page: String) -> void:
	var text: String = _descriptions(page)
	for found: RegExMatch in _pattern(r"\b(Loam[A-Z]\w*)(?:\.(\w+))?").search_all(text):
		var other: String = found.get_string(1)
		var member: String = found.get_string(2)
		var exists: bool = ClassDB.class_exists(other) and (not member or member in _members(other))
		check(exists, "%s names %s" % [type, found.get_string()])
	# Not the names of files, nor prefixes such as SHAPE_.
	for found: RegExMatch in _pattern(r"\b\w*_\w*[^\W_]\b(?!\.\w)").search_all(text):
		var word: String = found.get_string()
		check(word in _names or word.begins_with("ERR_"), "%s names %s" % [type, word])
	for found: RegExMatch in _pattern(r"(?<!Array)\[.*?\]").search_all(text):
		check(false, "%s shows the markup %s" % [type, found.get_string()])


## A page's sentences, without its tables and signatures.
func _descriptions(page: String) -> String:
	return _pattern(r"(?m)^(Properties|Methods)\n\s*.*|%s.*" % BULLET).sub(page, "", true)


func _learn_names(types: Array) -> void:
	var names: Array = OTHER_NAMES.duplicate()
	for type: String in types:
		names.append_array(_members(type))
		for method: Dictionary in ClassDB.class_get_method_list(type, true):
			names.append_array(method.args.map(_name_of))
	names.append_array(flat_world().get_statistics().keys())
	names.append_array(add(LoamNetwork.new()).get_statistics().keys())
	for known: String in names:
		_names[known] = true


func _members(type: String, is_own: bool = false) -> Array:
	var properties: Array = ClassDB.class_get_property_list(type, is_own).filter(
		func(property: Dictionary) -> bool: return not _is_heading(property)
	)
	var members: Array = ClassDB.class_get_method_list(type, is_own) + properties
	members += ClassDB.class_get_signal_list(type, is_own)
	return members.map(_name_of) + Array(ClassDB.class_get_integer_constant_list(type, is_own))


func _is_heading(property: Dictionary) -> bool:
	return property.usage & (PROPERTY_USAGE_GROUP | PROPERTY_USAGE_SUBGROUP) != 0


func _name_of(member: Dictionary) -> String:
	return member.name


func _pattern(source: String) -> RegEx:
	return RegEx.create_from_string(source)
