-- A source of water every four cells each way, until they have covered a floor of 512 x 512 cells.

local SIDE, SPACING = 512, 4
-- Far below the torch's mapchunk.
local MIN = vector.new(-32, -416, -32)
local MAX = MIN:offset(SIDE - 1, 0, SIDE - 1)

local function wetted()
	local _, counts = core.find_nodes_in_area(MIN, MAX, "bench:flowing")
	return counts["bench:flowing"]
end

local function flood_once()
	-- Stone all round keeps the water in, and the sun out.
	bench.fill_dark(MIN:subtract(16), MAX:add(16), "bench:stone")
	bench.fill_dark(MIN, MAX, "air")
	-- This step empties the queue that the last flood left.
	coroutine.yield()
	local dry = SIDE * SIDE
	bench.each_cell(MIN:offset(1, 0, 1), MAX, SPACING, function(cell)
		core.set_node(cell, { name = "bench:water" })
		dry = dry - 1
	end)
	assert(wetted() == 0, "the floor is wet already")

	-- Only the server's steps are timed: not the counting, nor the settling after the last cell.
	local seconds = 0
	repeat
		collectgarbage()
		seconds = seconds + bench.seconds(coroutine.yield)
	until wetted() == dry
	return dry / seconds
end

function bench.flood()
	bench.emerge(vector.new(-112, -432, -112), MAX:add(16))
	return math.max(flood_once(), flood_once(), flood_once())
end
