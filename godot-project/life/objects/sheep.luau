-- Wanders, and follows a player who uses it until it is used again. A fence keeps it in.
-- A hit shears it, and its wool grows back.

local REGROWTH_SECONDS = 60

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
        if request.action == "hit" then
            if not self:get("is_shorn") then
                self:set("is_shorn", true)
                self:send("regrown", nil, REGROWTH_SECONDS)
                world:drop(self.position + vector.create(0, 1, 0), "wool", 1)
            end
            return
        end
        self:set("is_led", not self:get("is_led"))
        if self:get("is_led") then
            self:follow(player, 2.5)
        else
            self:stop_walking()
        end
    end,

    regrown = function(self)
        self:set("is_shorn", nil)
    end,

    crushed = function(self)
        self:despawn()
    end,
}
