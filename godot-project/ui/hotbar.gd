class_name DemoHotbar
extends LoamInventoryView
## The first slots of the player's inventory. The number keys and the wheel choose one.

var builder: DemoBuilder:
	set(value):
		builder = value
		inventory = builder.player.inventory if builder != null else null
		selected_slot = 0


func _unhandled_input(event: InputEvent) -> void:
	if builder == null:
		return
	# In the edit mode the wheel sizes the brush.
	if builder.is_active and event.is_action_pressed(&"next_block"):
		_choose(selected_slot + 1)
	elif builder.is_active and event.is_action_pressed(&"previous_block"):
		_choose(selected_slot - 1)
	elif event.is_action_pressed(&"choose_block"):
		# The action has a key for each slot, in order.
		var keys: Array[InputEvent] = InputMap.action_get_events(&"choose_block")
		_choose(keys.find_custom(func(key: InputEvent) -> bool: return key.is_match(event, false)))


func _choose(slot: int) -> void:
	selected_slot = posmod(slot, slot_count)
	builder.slot = selected_slot
