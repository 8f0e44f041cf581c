class_name DemoBackpack
extends CenterContainer
## The player's inventory, beside an open chest or furnace, or else beside the crafting grid.

var _builder: DemoBuilder
var _items: LoamItems

@onready var _title: Label = %Title
@onready var _container: LoamInventoryView = %Container
@onready var _crafting: Control = %Crafting
@onready var _grid: LoamInventoryView = %Grid
@onready var _result: Button = %Result
@onready var _book: DemoRecipeBook = %Book
@onready var _bag: LoamInventoryView = %Bag
@onready var _belt: LoamInventoryView = %Belt


func _process(_delta: float) -> void:
	if visible:
		var recipe: StringName = _items.get_laid_out_recipe()
		_result.icon = _items.get_icon(recipe) if recipe != &"" else null
		_result.disabled = recipe == &""


## Godot calls this before the pause menu gets its keys.
func _shortcut_input(event: InputEvent) -> void:
	if visible and (event.is_action_pressed(&"inventory") or event.is_action_pressed(&"pause")):
		close()
		accept_event()
	elif _builder != null and event.is_action_pressed(&"inventory"):
		if not DemoControls.are_taken(get_viewport()):
			open(null)


## It can be opened while there is a player, and not for null.
func follow(builder: DemoBuilder) -> void:
	_builder = builder
	hide()
	if builder != null and _items == null:
		_items = builder.items
		_items.opened.connect(open)
		_items.closed.connect(func(_inventory: LoamInventory) -> void: close())


## Shows what the player has opened, or with null only its own things.
func open(other: LoamInventory) -> void:
	_container.inventory = other
	_container.visible = other != null and other.size > 0
	_crafting.visible = not _container.visible
	_title.text = "Crafting"
	if _container.visible:
		var is_block: bool = other.kind == LoamInventory.KIND_BLOCK
		var block: StringName = _builder.player.world.get_block(other.cell)
		_title.text = _items.get_title(block if is_block else &"workshop")
	_bag.inventory = _builder.player.inventory
	_belt.inventory = _bag.inventory
	_grid.inventory = _items.get_crafting_grid(_bag.inventory.peer)
	_book.fill(_builder)
	show()
	_belt.grab_focus(true)
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


func close() -> void:
	if not visible:
		return
	hide()
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	if _container.inventory != null:
		_container.inventory.request_close()


func _on_result_pressed() -> void:
	_items.request_craft(_items.get_laid_out_recipe())
