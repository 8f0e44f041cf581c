-- Goes for any player that it sees. Its bite is poisonous, and a blow splits it in two.

local POISON_SECONDS = 3

local function bite(self, prey)
    prey:send("hurt", self:get("size"))
    for second = 1, POISON_SECONDS do
        prey:send("hurt", 1, second)
    end
    self:set("next_bite", world:get_tick() + 80)
end

return {
    spawned = function(self)
        self:start_timer("think", 0.5)
    end,

    think = function(self, seen)
        for _, other in seen do
            if other.type == "player" and self:can_see(other) then
                if vector.magnitude(other.position - self.position) > 1.5 then
                    self:walk_to(other.position)
                elseif world:get_tick() >= self:get("next_bite") then
                    bite(self, other)
                end
                return
            end
        end
    end,

    interact = function(self, request)
        if request.action ~= "hit" then
            return
        end
        if self:get("size") > 1 then
            for _, side in { -1, 1 } do
                local beside = self.position + vector.create(side * 0.6, 0.4, 0)
                world:spawn("blob", beside, { size = self:get("size") - 1 })
            end
        end
        self:despawn()
    end,

    crushed = function(self)
        self:despawn()
    end,
}
