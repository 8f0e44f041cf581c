-- What several measurements need.

-- The side of the cubes that mapgen makes at once.
local MAPCHUNK = 80

function bench.seconds(work)
	local start = os.clock()
	work()
	return os.clock() - start
end

function bench.best_of(runs, work)
	local best = math.huge
	for _ = 1, runs do
		best = math.min(best, bench.seconds(work))
	end
	return best
end

-- Generates a box that starts on a corner of a mapchunk, and gives the seconds that it took.
-- Asking for one cell of each mapchunk spares Luanti a request and a callback for every chunk.
function bench.emerge(min, max)
	local start, finish, waiting = os.clock(), nil, 0
	local function on_emerged(_, action)
		assert(action == core.EMERGE_GENERATED, "a mapchunk was not generated")
		waiting, finish = waiting - 1, os.clock()
	end
	bench.each_cell(min, max, MAPCHUNK, function(cell)
		waiting = waiting + 1
		core.emerge_area(cell, cell, on_emerged)
	end)
	while waiting > 0 do
		coroutine.yield()
	end
	return finish - start
end

function bench.each_cell(min, max, spacing, visit)
	for z = min.z, max.z, spacing do
		for x = min.x, max.x, spacing do
			for y = max.y - (max.y - min.y) % spacing, min.y, -spacing do
				visit(vector.new(x, y, z))
			end
		end
	end
end

-- Fills whole chunks with one node, in the dark.
function bench.fill_dark(min, max, name)
	local manip, id = VoxelManip(min, max), core.get_content_id(name)
	local ids, light = {}, {}
	for index = 1, VoxelArea(manip:get_emerged_area()):getVolume() do
		ids[index], light[index] = id, 0
	end
	manip:set_data(ids)
	manip:set_light_data(light)
	manip:write_to_map(false)
end

-- The cell that stands on the highest node of a column, if that is dry land under the sun.
function bench.ground(x, z)
	local y = bench.LANDSCAPE_MAX.y
	while core.get_node(vector.new(x, y - 1, z)).name == "air" do
		y = y - 1
	end
	local cell = vector.new(x, y, z)
	local is_solid = core.registered_nodes[core.get_node(cell:offset(0, -1, 0)).name].walkable
	return is_solid and core.get_node_light(cell, 0.5) == 15 and cell or nil
end
