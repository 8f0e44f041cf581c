@tool
extends EditorInspectorPlugin
## Puts a preview above the properties of a block type, and of a generator's formulas.

const BlockPreview: GDScript = preload("block_preview.gd")
const FormulaPreview: GDScript = preload("formula_preview.gd")


func _can_handle(object: Object) -> bool:
	return object is LoamBlockType or object is LoamFormulaGenerator


func _parse_begin(object: Object) -> void:
	var preview: GDScript = BlockPreview if object is LoamBlockType else FormulaPreview
	add_custom_control(preview.new(object))
