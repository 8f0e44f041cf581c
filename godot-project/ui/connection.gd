class_name DemoConnection
extends Label
## Who is playing, and how the connection is doing. It is empty offline.

const REFRESH_SECONDS: float = 1.0

@export var network: LoamNetwork

var _seconds: float = 0.0
var _sent: int = 0
var _received: int = 0


func _process(delta: float) -> void:
	_seconds += delta
	if _seconds < REFRESH_SECONDS:
		return
	var counts: Dictionary = network.get_statistics()
	var lines: PackedStringArray = [
		("Hosting on port %d" if network.is_host() else "Guest on port %d") % network.get_port(),
		"%d connected, %d ms" % [network.get_peers().size() + 1, counts.round_trip_ms],
		(
			"%s in, %s out"
			% [_rate(counts.bytes_received - _received), _rate(counts.bytes_sent - _sent)]
		),
	]
	text = "\n".join(lines) if network.get_port() != 0 else ""
	_seconds = 0.0
	_sent = counts.bytes_sent
	_received = counts.bytes_received


func _rate(bytes: int) -> String:
	return "%.1f KB/s" % (maxi(bytes, 0) / 1000.0 / _seconds)
