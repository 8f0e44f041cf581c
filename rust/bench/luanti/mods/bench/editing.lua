-- Edits, with the light that follows them.

local RADIUS = 32

function bench.torch()
	local min, max = vector.new(-32, -32, -32), vector.new(47, 47, 47)
	bench.emerge(min, max)
	bench.fill_dark(min, max, "air")

	-- Unlike `set_node`, `swap_node` runs no callbacks.
	local function swap(cell, name, far_light)
		core.swap_node(cell, { name = name })
		assert(core.get_node_light(cell:offset(-5, 4, 4), 0.5) == far_light, "the light is wrong")
	end
	local spots = 64
	local seconds = bench.best_of(20, function()
		for n = 0, spots - 1 do
			local cell = vector.new(n % 16, n * 5 % 16, n * 11 % 16)
			swap(cell, "bench:torch", 1)
			swap(cell, "air", 0)
		end
	end)
	return seconds * 1e6 / (spots * 2)
end

-- Kept between spheres, so that Lua need not grow a new table for each.
local ids = {}

local function carve_sphere(center)
	local manip = VoxelManip(center:subtract(RADIUS), center:add(RADIUS))
	local area, air = VoxelArea(manip:get_emerged_area()), core.CONTENT_AIR
	manip:get_data(ids)
	for z = -RADIUS, RADIUS do
		for y = -RADIUS, RADIUS do
			local rest = RADIUS * RADIUS - y * y - z * z
			local reach = rest >= 0 and math.floor(math.sqrt(rest)) or -1
			local middle = area:index(center.x, center.y + y, center.z + z)
			for index = middle - reach, middle + reach do
				ids[index] = air
			end
		end
	end
	manip:set_data(ids)
	manip:write_to_map(true)
	manip:close()
end

-- The best of the spots of dry land on a grid too wide for spheres to meet.
function bench.carve()
	local best = math.huge
	bench.each_cell(vector.new(-240, 0, -240), vector.new(240, 0, 240), 96, function(spot)
		local center = bench.ground(spot.x, spot.z)
		if center and center.y > 0 and center.y + RADIUS < bench.LANDSCAPE_MAX.y then
			best = math.min(best, bench.seconds(function()
				carve_sphere(center)
			end))
			local bottom = center:offset(0, -RADIUS, 0)
			assert(core.get_node_light(bottom, 0.5) == 15, "the sun does not reach the bottom")
		end
	end)
	assert(best < math.huge, "there is no dry land")
	return best * 1000
end
