-- Generating 640 x 240 x 640 cells, the size of their save, and loading them again.

-- On the edges of mapchunks, so that Luanti generates no more than is counted.
local MIN, MAX = vector.new(-352, -112, -352), vector.new(287, 127, 287)
local CHUNKS = 40 * 15 * 40

bench.LANDSCAPE_MAX = MAX

local storage = core.get_mod_storage()

-- Checks one cell of every chunk, and gives a digest of those cells.
local function survey()
	local samples, caves, sunlit = {}, 0, 0
	bench.each_cell(MIN:add(8), MAX, 16, function(cell)
		local node = core.get_node(cell)
		assert(node.name ~= "ignore", "a chunk is missing")
		samples[#samples + 1] = node.name .. node.param1
		caves = caves + (node.name == "air" and cell.y < -48 and 1 or 0)
		sunlit = sunlit + (core.get_node_light(cell, 0.5) == 15 and 1 or 0)
	end)
	assert(#samples == CHUNKS and caves > 0 and sunlit > CHUNKS / 4, "caves or light are missing")
	return core.sha1(table.concat(samples))
end

-- Mapgen leaves a shell of unfinished chunks, which would count toward the size of the save.
local function delete_shell()
	for _, axis in ipairs({ "x", "y", "z" }) do
		for _, side in ipairs({ MIN[axis] - 1, MAX[axis] + 1 }) do
			local from, to = MIN:subtract(1), MAX:add(1)
			from[axis], to[axis] = side, side
			core.delete_area(from, to)
		end
	end
end

function bench.generate()
	local seconds = bench.emerge(MIN, MAX)
	storage:set_string("digest", survey())
	delete_shell()
	return CHUNKS / seconds
end

function bench.save_size()
	local file = assert(io.open(core.get_worldpath() .. "/map.sqlite", "rb"))
	local bytes = file:seek("end")
	file:close()
	return bytes / CHUNKS
end

-- `load_area` has no queue to wait in, and never generates.
function bench.load()
	assert(not core.get_node_or_nil(vector.zero()), "the map is loaded already")
	local seconds = bench.seconds(function()
		core.load_area(MIN, MAX)
	end)
	assert(survey() == storage:get_string("digest"), "what was loaded is not what was saved")
	return CHUNKS / seconds
end
