extends SceneTree
## Has Luau print, and fail with, text that tries to forge lines of the log.

const SOURCE: String = r"""return { tick = function(world)
	local text = 'a\r\27[2J\u{9b}\u{2028}\u{202e}forged'
	assert(world:get_tick() < 2, text)
	print(text .. '\nERROR: more')
end }"""


func _initialize() -> void:
	await process_frame
	var world: LoamWorld = LoamWorld.new()
	root.add_child(world)
	var simulation: LoamSimulation = LoamSimulation.new()
	simulation.paused = true
	simulation.luau = LoamLuau.new()
	simulation.luau.source = SOURCE
	world.add_child(simulation)
	simulation.step(2)
	await process_frame
	quit()
