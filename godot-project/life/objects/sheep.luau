-- Wanders, and follows a player who uses it until it is used again. A fence keeps it in.

return {
    spawned = function(self)
        self:start_timer("think", 2)
    end,

    think = function(self)
        if not self:is_walking() and math.random(3) == 1 then
            self:walk_to(self.position + vector.create(math.random(-6, 6), 0, math.random(-6, 6)))
        end
    end,

    interact = function(self, request, player)
        self:set("is_led", not self:get("is_led"))
        if self:get("is_led") then
            self:follow(player, 2.5)
        else
            self:stop_walking()
        end
    end,

    crushed = function(self)
        self:despawn()
    end,
}
