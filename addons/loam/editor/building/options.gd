@tool
extends VBoxContainer
## The brush's settings, and the switches for working indoors.

signal view_changed

## In the order of LoamBrush's constants.
const SHAPES: PackedStringArray = ["Sphere", "Box", "Cylinder"]
const MODES: PackedStringArray = ["Set", "Carve", "Paint", "Fill", "Replace", "Smooth"]

var brush_row: HFlowContainer = HFlowContainer.new()
var is_cut: CheckBox = CheckBox.new()
var cut_height: SpinBox = SpinBox.new()
var is_full_bright: CheckBox = CheckBox.new()


func _init(brush: LoamBrush = LoamBrush.new()) -> void:
	brush_row.add_child(_choice(brush, &"mode", MODES))
	brush_row.add_child(_choice(brush, &"shape", SHAPES))
	var radius: SpinBox = SpinBox.new()
	radius.prefix = "r"
	radius.tooltip_text = "The brush's radius"
	radius.max_value = 64
	radius.value = brush.radius
	radius.value_changed.connect(func(value: float) -> void: brush.radius = int(value))
	brush_row.add_child(radius)

	is_cut.text = "Cut Above"
	is_cut.tooltip_text = "Hides all that is higher than this Y, to show rooms and caves."
	is_cut.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	cut_height.min_value = -30_000
	cut_height.max_value = 30_000
	is_full_bright.text = "Full Bright"
	is_full_bright.tooltip_text = "Lights every block, however dark its place is."
	for changed: Signal in [is_cut.toggled, cut_height.value_changed, is_full_bright.toggled]:
		changed.connect(view_changed.emit.unbind(1))
	var cut_row: HBoxContainer = HBoxContainer.new()
	cut_row.add_child(is_cut)
	cut_row.add_child(cut_height)
	for child: Node in [brush_row, cut_row, is_full_bright]:
		add_child(child)


## The highest Y that is shown, or null for all.
func get_ceiling() -> Variant:
	return int(cut_height.value) if is_cut.button_pressed else null


func _choice(brush: LoamBrush, property: StringName, names: PackedStringArray) -> OptionButton:
	var options: OptionButton = OptionButton.new()
	for item: String in names:
		options.add_item(item)
	options.selected = brush.get(property)
	options.item_selected.connect(func(index: int) -> void: brush.set(property, index))
	return options
