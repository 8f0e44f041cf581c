extends SceneTree
## What the benchmarks that need the engine extend. They run headless, so no time goes to a
## graphics driver.


func _settle(world: LoamWorld) -> void:
	await world.flush()
	while world.get_statistics().far_tiles_pending > 0:
		await process_frame


func _require(holds: bool) -> void:
	if not holds:
		push_error("A benchmark did not do the work that it measures.")


func _row(work: String, loam: String, peer: String = "", gain: float = NAN) -> void:
	var ratio: String = "%.2fx better" % gain if gain >= 1.0 else "%.2fx worse" % (1.0 / gain)
	print("%-44s %14s  %-36s %s" % [work, loam, peer, "" if is_nan(gain) else ratio])
