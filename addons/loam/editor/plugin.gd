@tool
extends EditorPlugin

const VolumeImporter: GDScript = preload("volume_importer.gd")
const HeightmapImporter: GDScript = preload("heightmap_importer.gd")
const Thumbnails: GDScript = preload("thumbnails.gd")
const FolderMenu: GDScript = preload("folder_menu.gd")
const Inspector: GDScript = preload("inspector.gd")

var _importers: Array[EditorImportPlugin] = [VolumeImporter.new(), HeightmapImporter.new()]
var _thumbnails: EditorResourcePreviewGenerator = Thumbnails.new()
var _folder_menu: EditorContextMenuPlugin = FolderMenu.new()
var _inspector: EditorInspectorPlugin = Inspector.new()


func _enter_tree() -> void:
	for importer: EditorImportPlugin in _importers:
		add_import_plugin(importer)
	EditorInterface.get_resource_previewer().add_preview_generator(_thumbnails)
	add_context_menu_plugin(EditorContextMenuPlugin.CONTEXT_SLOT_FILESYSTEM, _folder_menu)
	add_inspector_plugin(_inspector)


func _exit_tree() -> void:
	for importer: EditorImportPlugin in _importers:
		remove_import_plugin(importer)
	EditorInterface.get_resource_previewer().remove_preview_generator(_thumbnails)
	remove_context_menu_plugin(_folder_menu)
	remove_inspector_plugin(_inspector)
