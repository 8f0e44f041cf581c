extends "res://tests/support/together.gd"
## What tests of items extend: peers that have items, objects and a player at the origin.

const CHEST: Vector3i = Vector3i(3, 0, 0)


## Gives a world, or the world of a network, all that items need.
func stock(home: Node, properties: Dictionary = {}) -> LoamItems:
	var world: LoamWorld = home if home is LoamWorld else home.world
	var player: Node3D = add(Node3D.new(), {"name": "Player"}, world)
	player.position = Vector3(0.5, 0.0, 0.5)
	add(LoamSimulation.new(), {"name": "Simulation"}, world)
	add(LoamObjects.new(), {"name": "Objects", "local_player": player}, world)
	if home is LoamNetwork:
		home.local_player = player
	var items: LoamItems = add(LoamItems.new(), properties, world)
	equal(await world.load_area(FROM, TO), OK)
	return items


## A host and a guest with a player's rights, each as its LoamItems.
func stocked_pair(properties: Dictionary = {}) -> Array[LoamItems]:
	var host: LoamNetwork = hosting({}, {"guest_rights": LoamNetwork.RIGHTS_PLAYER})
	var pair: Array[LoamItems] = [await stock(host, properties)]
	host.local_player.position.z = -9.0
	pair.append(await stock(await guest_of(host)))
	return pair


func own(items: LoamItems) -> LoamInventory:
	return items.get_player_inventory(items.multiplayer.get_unique_id())


func objects_of(items: LoamItems) -> LoamObjects:
	return items.world.get_node("Objects")


## Such as ["log 3", "", "torch 1"], up to the last slot that holds anything.
func contents(inventory: LoamInventory) -> Array:
	var slots: Array = []
	for slot: int in inventory.size:
		var count: int = inventory.get_count(slot)
		slots.append("%s %d" % [inventory.get_item(slot), count] if count > 0 else "")
	while not slots.is_empty() and slots[-1] == "":
		slots.pop_back()
	return slots


## How many there are of each item on the ground.
func ground(items: LoamItems) -> Dictionary:
	var counts: Dictionary = {}
	for stack: LoamObject in objects_of(items).find(Vector3.ZERO, 100.0, &"item"):
		var item: String = stack.get_property(&"item")
		counts[item] = counts.get(item, 0) + stack.get_property(&"count")
	return counts


func made(resource: Resource, properties: Dictionary) -> Resource:
	for property: String in properties:
		resource.set(property, properties[property])
	return resource


func floor_at(world: LoamWorld, cell: Vector3i) -> LoamHit:
	return world.raycast(Vector3(cell) + Vector3.ONE / 2.0, Vector3.DOWN, 2.0)
