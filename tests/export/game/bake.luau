return {
    update = function(world, x, y, z)
        world:set(x, y, z, "brick")
    end,
}
