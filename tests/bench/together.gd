extends "res://tests/bench/bench.gd"
## A host and its guests, in one process, over loopback sockets.

const SCULPTORS: int = 4
const STROKE_FRAMES: int = 1200

var _host: LoamNetwork


func _initialize() -> void:
	Engine.max_fps = 60
	await process_frame
	for distance: int in [4096, 16384]:
		await _join_and_look(distance)
	for mode: int in [LoamBrush.MODE_SET, LoamBrush.MODE_SMOOTH]:
		await _sculpt(mode)
	quit()


## The time is from asking to join until the near view and the far one are both all there.
func _join_and_look(distance: int) -> void:
	_start_host()
	var start: int = Time.get_ticks_usec()
	var guest: LoamNetwork = await _add_guest(256, distance)
	await _settle(guest.world)
	var seconds: float = (Time.get_ticks_usec() - start) / 1e6
	var counts: Dictionary = guest.world.get_statistics()
	_require(counts.far_tiles > 700 and counts.meshes > 1000)
	var megabytes: float = guest.get_statistics().bytes_received / 1e6
	_cost("Far view of %d after joining" % distance, seconds, "s")
	_cost("  what the guest receives", megabytes, "MB")
	print(
		(
			"  %d tiles, %d triangles; the near view included"
			% [counts.far_tiles, counts.far_triangles]
		)
	)
	guest.get_viewport().free()
	_host.get_viewport().free()


## Each guest circles one place, and they take turns to carve and to add unless they smooth.
func _sculpt(mode: int) -> void:
	_start_host()
	var peers: Array[LoamNetwork] = [_host]
	for guest: int in SCULPTORS:
		peers.append(await _add_guest(96, 512))
		await _settle(peers[-1].world)
	var received: Array = peers.map(_bytes)
	var edits: Array[int] = [0]
	_host.world.edited.connect(func(_edit: LoamEdit) -> void: edits[0] += 1)
	var micros: Array = peers.map(func(_peer: LoamNetwork) -> Array: return [])
	var start: int = Time.get_ticks_usec()
	for frame: int in STROKE_FRAMES:
		var calls: Array[int] = [0]
		for guest: int in SCULPTORS:
			calls.append(_stroke(peers[guest + 1].world, guest, frame, mode))
		await process_frame
		for peer: int in peers.size():
			micros[peer].append(calls[peer] + peers[peer].world.get_statistics().step_usec)
	var seconds: float = (Time.get_ticks_usec() - start) / 1e6

	var most_bytes: int = 0
	for guest: int in range(1, peers.size()):
		await peers[guest].world.flush()
		most_bytes = maxi(most_bytes, _bytes(peers[guest]) - received[guest])
	for peer: LoamNetwork in peers:
		await peer.world.flush()
		var state: int = peer.world.get_area_hash(Vector3i.ONE * -48, Vector3i.ONE * 48)
		_require(
			state != 0 and state == _host.world.get_area_hash(Vector3i.ONE * -48, Vector3i.ONE * 48)
		)
	_require(edits[0] * 2 == SCULPTORS * STROKE_FRAMES)
	var p99s: Array = micros.map(_p99)
	var verb: String = "smoothing" if mode == LoamBrush.MODE_SMOOTH else "stroking"
	_cost("Main thread with 4 guests %s, p99" % verb, p99s.max(), "ms")
	print(
		(
			"  the host %.2f ms; %.0f strokes a second each; %.1f KB/s a guest, both ways"
			% [p99s[0], STROKE_FRAMES / 2.0 / seconds, most_bytes / seconds / 1000.0]
		)
	)
	peers.reverse()
	for peer: LoamNetwork in peers:
		peer.get_viewport().free()


## Every other frame. Gives the microseconds that the call took.
func _stroke(world: LoamWorld, guest: int, frame: int, mode: int) -> int:
	if (frame + guest) % 2 == 1:
		return 0
	var brush: LoamBrush = LoamBrush.new()
	brush.radius = 16
	brush.mode = LoamBrush.MODE_CARVE if mode == LoamBrush.MODE_SET and guest % 2 == 0 else mode
	var ends: Array[Vector3i] = []
	for time: int in [frame - 2, frame]:
		ends.append(Vector3i(Vector3(20, 0, 0).rotated(Vector3.UP, time * 0.04 + guest * PI / 2.0)))
	var start: int = Time.get_ticks_usec()
	_require(world.apply_stroke(brush, ends[0], ends[1]) == OK)
	return Time.get_ticks_usec() - start


func _start_host() -> void:
	_host = _add_peer()
	_host.bind_address = "127.0.0.1"
	_require(_host.host(0) == OK)


func _add_guest(view_distance: int, far_distance: int) -> LoamNetwork:
	var guest: LoamNetwork = _add_peer()
	_require(await guest.join("127.0.0.1", _host.get_port()) == OK)
	var viewer: LoamViewer = LoamViewer.new()
	viewer.view_distance = view_distance
	viewer.far_distance = far_distance
	viewer.position.y = 10.0
	guest.world.add_child(viewer)
	return guest


func _add_peer() -> LoamNetwork:
	var world: LoamWorld = LoamWorld.new()
	var network: LoamNetwork = LoamNetwork.new()
	network.install_multiplayer = false
	network.guest_rights = LoamNetwork.RIGHTS_BUILDER
	network.max_guest_far_distance = 16384
	world.add_child(network)
	# As on a machine of its own, its physics does not meet the other peers'.
	var viewport: SubViewport = SubViewport.new()
	viewport.own_world_3d = true
	viewport.add_child(world)
	root.add_child(viewport)
	return network


func _bytes(peer: LoamNetwork) -> int:
	return peer.get_statistics().bytes_received + peer.get_statistics().bytes_sent


func _p99(micros: Array) -> float:
	micros.sort()
	return micros[micros.size() * 99 / 100] / 1000.0
