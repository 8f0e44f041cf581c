class_name DemoBuilders
extends VBoxContainer
## A switch for each guest, which the host turns on to let that guest use the edit mode.

var network: LoamNetwork:
	set = _set_network


func _set_network(value: LoamNetwork) -> void:
	network = value
	network.peer_joined.connect(_add)
	network.peer_left.connect(_remove)


func _add(peer: int) -> void:
	if not network.is_host():
		return
	var toggle: CheckButton = CheckButton.new()
	toggle.name = str(peer)
	toggle.flat = true
	toggle.text = "Edit mode for " + DemoChat.one_line(network.get_peer_name(peer))
	toggle.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	toggle.button_pressed = network.get_peer_rights(peer) == LoamNetwork.RIGHTS_BUILDER
	toggle.toggled.connect(_make_builder.bind(peer))
	add_child(toggle)
	_fit()


func _remove(peer: int) -> void:
	if has_node(str(peer)):
		get_node(str(peer)).free()
		_fit()


func _make_builder(is_builder: bool, peer: int) -> void:
	var rights: int = LoamNetwork.RIGHTS_BUILDER if is_builder else LoamNetwork.RIGHTS_PLAYER
	network.set_peer_rights(peer, rights)


## The list that it is in shows up to four guests, and scrolls to the rest.
func _fit() -> void:
	var list: ScrollContainer = get_parent()
	var count: int = get_child_count()
	list.visible = count > 0
	list.custom_minimum_size.y = get_combined_minimum_size().y * minf(1.0, 4.0 / maxi(count, 1))
