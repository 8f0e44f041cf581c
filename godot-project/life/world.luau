-- The script of both worlds. It is Luau, so that it runs under `loam serve` too.
local CREATIVE_KIT = {
    "planks", "brick", "glass", "sapling", "torch", "door", "fence", "bucket", "boat",
    "log", "sand", "wood_stairs", "wood_slab", "ladder", "red_lamp", "green_lamp", "blue_lamp",
}
local FLUIDS = { water = "water", sea = "water", lava = "lava" }
local BREAD_HEALTH = 6

-- What using each item does. It gives whether the item is used up.
local uses = {}

function uses.bucket(world, cell, request)
    local block = world:get(cell.x, cell.y, cell.z)
    if FLUIDS[block] then
        -- The sea is a spring, and has no less for it.
        if block ~= "sea" then
            world:set(cell.x, cell.y, cell.z, "air")
        end
        world:get_player_inventory(request.peer):set_stack(request.slot, FLUIDS[block] .. "_bucket", 1)
    end
end

for _, fluid in { "water", "lava" } do
    uses[fluid .. "_bucket"] = function(world, cell, request)
        if world:get(cell.x, cell.y, cell.z) == "air" then
            world:set(cell.x, cell.y, cell.z, fluid)
            world:get_player_inventory(request.peer):set_stack(request.slot, "bucket", 1)
        end
    end
end

function uses.boat(world, cell)
    world:spawn("boat", cell + vector.create(0.5, 0, 0.5))
    return true
end

function uses.bread(world, cell, request)
    for _, player in world:find(cell, 8, "player") do
        if player.peer == request.peer then
            player:send("heal", BREAD_HEALTH)
            return true
        end
    end
end

return {
    -- A guest who has been here before goes on where it left, in whichever world that was.
    peer_joined = function(world, peer, name, key)
        local world_name, place = world:get_last_place(key)
        if world_name then
            world:move_player(peer, world_name, place)
        end
    end,

    player_entered = function(world, peer)
        local inventory = world:get_player_inventory(peer)
        if inventory and not world:get_world_data("is_survival") and inventory:get_item(0) == "" then
            for _, item in CREATIVE_KIT do
                inventory:add(item, if inventory:count(item) == 0 then 1 else 0)
            end
        end
    end,

    item_request_accepted = function(world, request)
        local use = request.kind == "use" and request.cell and uses[request.item]
        if use and use(world, request.cell, request) and world:get_world_data("is_survival") then
            world:get_player_inventory(request.peer):remove(request.item, 1)
        end
    end,
}
