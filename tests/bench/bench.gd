extends SceneTree
## What the benchmarks that need the engine extend. They run headless, so no time goes to a
## graphics driver.

## Names a file that gets each row as a line of JSON.
const ROWS: String = "LOAM_BENCH_ROWS"


func _settle(world: LoamWorld) -> void:
	await world.flush()
	while world.get_statistics().far_tiles_pending > 0:
		await process_frame


func _require(holds: bool) -> void:
	if not holds:
		push_error("A benchmark did not do the work that it measures.")


## A row where less is better.
func _cost(
	work: String, value: float, unit: String, peer: String = "", theirs: float = NAN
) -> void:
	_row(work, value, unit, {"name": peer, "value": theirs, "gain": theirs / value})


## A row where more is better.
func _rate(
	work: String, value: float, unit: String, peer: String = "", theirs: float = NAN
) -> void:
	_row(work, value, unit, {"name": peer, "value": theirs, "gain": value / theirs})


func _row(work: String, value: float, unit: String, peer: Dictionary) -> void:
	var line: String = "%-48s %14s" % [work, _figure(value, unit)]
	var row: Dictionary = {"work": work, "value": value, "unit": unit, "peer": null}
	if peer.name != "":
		var ratio: String = (
			"%.2fx better" % peer.gain if peer.gain >= 1.0 else "%.2fx worse" % (1.0 / peer.gain)
		)
		line += "  %-32s %s" % ["%s %s" % [peer.name, _figure(peer.value, unit)], ratio]
		row.peer = peer
	print(line)
	if OS.has_environment(ROWS):
		var file: FileAccess = FileAccess.open(OS.get_environment(ROWS), FileAccess.READ_WRITE)
		file.seek_end()
		file.store_line(JSON.stringify(row))


func _figure(value: float, unit: String) -> String:
	return "%.*f %s" % [0 if value >= 100.0 else 1 if value >= 10.0 else 2, value, unit]


## Of all threads. Only Linux tells it; elsewhere this is the clock times the cores.
func _cpu_seconds() -> float:
	var file: FileAccess = FileAccess.open("/proc/self/stat", FileAccess.READ)
	if file == null:
		return Time.get_ticks_usec() / 1e6 * OS.get_processor_count()
	var fields: PackedStringArray = file.get_line().rsplit(") ", true, 1)[1].split(" ")
	return (fields[11].to_int() + fields[12].to_int()) / 100.0
