@tool
extends EditorInspectorPlugin
## Puts a block type's preview above its properties.

const BlockPreview: GDScript = preload("block_preview.gd")


func _can_handle(object: Object) -> bool:
	return object is LoamBlockType


func _parse_begin(object: Object) -> void:
	add_custom_control(BlockPreview.new(object))
