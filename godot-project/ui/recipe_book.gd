class_name DemoRecipeBook
extends ItemList
## A click makes a recipe. In a creative game it lists all blocks and items, and a click takes one.

var _builder: DemoBuilder


func _ready() -> void:
	item_clicked.connect(func(index: int, _at: Vector2, _button: int) -> void: choose(index))
	# A double click has been two clicks already.
	item_activated.connect(
		func(index: int) -> void:
			if not Input.is_mouse_button_pressed(MOUSE_BUTTON_LEFT):
				choose(index)
	)


func _process(_delta: float) -> void:
	if is_visible_in_tree() and not _builder.items.is_creative_game():
		for index: int in item_count:
			var can_craft: bool = _builder.items.can_craft(get_item_metadata(index))
			set_item_icon_modulate(index, Color(1, 1, 1, 1.0 if can_craft else 0.25))


func fill(builder: DemoBuilder) -> void:
	_builder = builder
	clear()
	if builder.items.is_creative_game():
		for type: Resource in builder.library.blocks + builder.items.types:
			_add(type.get(&"name"), "")
	else:
		for recipe: LoamRecipe in builder.items.recipes:
			_add(recipe.name, _describe(recipe))


func choose(index: int) -> void:
	if _builder.items.is_creative_game():
		_builder.items.request_item(_builder.slot, get_item_metadata(index), 1)
	else:
		_builder.items.request_craft(get_item_metadata(index))


func _add(item: StringName, details: String) -> void:
	var index: int = add_icon_item(_builder.items.get_icon(item))
	set_item_metadata(index, item)
	set_item_tooltip(index, _builder.items.get_title(item) + details)


func _describe(recipe: LoamRecipe) -> String:
	var lines: PackedStringArray = [""] + Array(recipe.shape)
	for item: String in recipe.ingredients:
		lines.append("%d %s" % [recipe.ingredients[item], _builder.items.get_title(item)])
	if recipe.station != &"":
		lines.append("At a %s" % recipe.station)
	return "\n".join(lines)
