-- Runs the stage named by the setting `bench_stage`, writes its figures to figures.json in the
-- world, and stops the server. A failed check stops the server with an error instead.
--
-- Every time is the CPU time of the process, so Luanti is never charged for waiting.

local TIME_LIMIT_SECONDS = 240

bench = {}

local folder = core.get_modpath("bench")
for _, file in ipairs({ "nodes", "tools", "landscape", "editing", "flood", "paths" }) do
	dofile(folder .. "/" .. file .. ".lua")
end

local stages = {}

function stages.generate()
	return { generated_chunks_per_second = bench.generate() }
end

-- In the world that `generate` left. Carving comes last, since it spoils the terrain.
function stages.load()
	local figures = { saved_bytes_per_chunk = bench.save_size() }
	figures.loaded_chunks_per_second = bench.load()
	figures.path_micros = bench.paths()
	figures.carve_millis = bench.carve()
	return figures
end

function stages.empty()
	return { torch_micros = bench.torch(), wetted_cells_per_second = bench.flood() }
end

local stage = core.settings:get("bench_stage")
assert(stages[stage], "set bench_stage to generate, load or empty")
if stage == "empty" then
	core.set_mapgen_setting("mg_name", "singlenode", true)
	core.settings:set("liquid_update", "0.001")
else
	core.set_mapgen_setting("mg_name", "v7", true)
	core.set_mapgen_setting("mg_flags", "caves,light,biomes,nodungeons,nodecorations,noores", true)
end

-- A stage yields to let the server take a step.
local resume = coroutine.wrap(function()
	local figures = stages[stage]()
	figures.version = core.get_version().string
	assert(core.safe_file_write(core.get_worldpath() .. "/figures.json", core.write_json(figures)))
	core.request_shutdown()
	while true do
		coroutine.yield()
	end
end)

core.register_globalstep(function()
	assert(core.get_server_uptime() < TIME_LIMIT_SECONDS, "the stage took too long")
	resume()
end)
