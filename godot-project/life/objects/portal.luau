-- Takes each player who steps into it to another world. It is 3 cells wide and 4 high.

local function is_inside(offset)
    return math.abs(offset.x) < 1.5 and math.abs(offset.z) < 0.6 and offset.y > -1 and offset.y < 4
end

return {
    spawned = function(self)
        self:start_timer("think", 0.1)
    end,

    think = function(self, seen)
        for _, other in seen do
            if other.type == "player" and is_inside(other.position - self.position) then
                world:move_player(other.peer, self:get("to_world"), self:get("to_place"))
            end
        end
    end,
}
