-- Chases the nearest player, and strikes once a second. A spawn rule brings it by night, and ends it by day.

return {
    spawned = function(self)
        self:start_timer("think", 1)
    end,

    think = function(self, seen)
        for _, other in seen do
            if other.type == "player" then
                self:follow(other, 1.2)
                if vector.magnitude(other.position - self.position) < 1.8 and self:can_see(other) then
                    other:send("hurt", 2)
                end
                return
            end
        end
        self:stop_walking()
    end,

    interact = function(self, request, player)
        if request.action ~= "hit" then
            return
        end
        self:set("health", self:get("health") - 1)
        if self:get("health") <= 0 then
            self:despawn()
        elseif player.position ~= self.position then
            self.velocity = vector.normalize(self.position - player.position) * 6 + vector.create(0, 5, 0)
        end
    end,

    crushed = function(self)
        self:despawn()
    end,
}
