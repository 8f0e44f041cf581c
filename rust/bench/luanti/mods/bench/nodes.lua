-- The nodes and biomes. No client joins, so nothing has a texture.

for _, name in ipairs({ "stone", "dirt", "grass", "sand" }) do
	core.register_node("bench:" .. name, {})
end

core.register_node("bench:torch", {
	paramtype = "light",
	sunlight_propagates = true,
	walkable = false,
	light_source = 14,
})

for name, liquidtype in pairs({ water = "source", flowing = "flowing" }) do
	core.register_node("bench:" .. name, {
		paramtype = "light",
		paramtype2 = liquidtype == "flowing" and "flowingliquid" or "none",
		-- Light treats it as air, which spares a flood the relighting.
		sunlight_propagates = true,
		walkable = false,
		is_ground_content = false,
		liquidtype = liquidtype,
		liquid_alternative_source = "bench:water",
		liquid_alternative_flowing = "bench:flowing",
		liquid_renewable = false,
	})
end

core.register_alias("mapgen_stone", "bench:stone")
core.register_alias("mapgen_water_source", "bench:water")
core.register_alias("mapgen_river_water_source", "bench:water")

local function register_biome(name, top, filler, y_min, y_max)
	core.register_biome({
		name = name,
		node_top = top,
		depth_top = 1,
		node_filler = filler,
		depth_filler = 3,
		y_min = y_min,
		y_max = y_max,
	})
end

register_biome("meadow", "bench:grass", "bench:dirt", 4, 31000)
register_biome("shore", "bench:sand", "bench:sand", -31000, 3)
