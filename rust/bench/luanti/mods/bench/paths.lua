-- Paths over the landscape, between ends that are 64 to 100 cells apart along the axes.

local PATHS = 400
local JUMP_HEIGHT, MAX_DROP = 1, 3
-- How far a path may stray from the box round its ends.
local SEARCH_DISTANCE = 16

-- The seconds that a random path takes, if there is one.
local function attempt(random)
	local x, z = random:next(-250, 190), random:next(-250, 190)
	local across, along = random:next(-80, 80), random:next(-80, 80)
	local distance = math.abs(across) + math.abs(along)
	if distance < 64 or distance > 100 then
		return nil
	end
	local from, to = bench.ground(x, z), bench.ground(x + across, z + along)
	local function find()
		return core.find_path(from, to, SEARCH_DISTANCE, JUMP_HEIGHT, MAX_DROP, "A*_noprefetch")
	end
	local path = from and to and find()
	if not path then
		return nil
	end
	assert(from:equals(path[1]) and to:equals(path[#path]), "a path misses its ends")
	return bench.best_of(3, find)
end

function bench.paths()
	local random, times = PcgRandom(1), {}
	while #times < PATHS do
		times[#times + 1] = attempt(random)
	end
	table.sort(times)
	return times[PATHS / 2 + 1] * 1e6
end
