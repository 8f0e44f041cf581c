//! Adding together items that lie side by side.

use loam_map::Value;
use loam_objects::{Facts, ObjectId};

use super::Order;
use super::undelivered::may_carry_goods;
use crate::Simulation;

/// The property that items add up when they merge. Without it, an item counts as one.
const COUNT: &str = "count";

impl Simulation {
    /// Adds the item `id` to the item `into`, if they are both still there and alike.
    pub(super) fn merge(&mut self, id: ObjectId, into: ObjectId) {
        let [Some(own), Some(other)] = [id, into].map(|id| self.population().get(id)) else {
            return self.objects.register.wake(id);
        };
        // Its mail would end with it.
        let next = own.message_by(self.stage.tick + 1).map(|index| &own.mail[index]);
        if next.is_some_and(|letter| letter.sender.is_some_and(|sender| sender != id)) {
            return self.objects.register.wake(id);
        }
        if own.mail.iter().any(|letter| may_carry_goods(letter) && letter.sender != Some(id)) {
            return;
        }
        let sum = sum_of(&own.facts, &other.facts);
        if sum
            .is_some_and(|sum| self.order(into, Order::Set(COUNT.into(), Value::Int(sum))).is_ok())
        {
            self.despawn(id);
        }
    }
}

/// How many two items are together, if they differ in nothing but that.
pub(super) fn sum_of(a: &Facts, b: &Facts) -> Option<i64> {
    let count = |facts: &Facts| match *facts.get(COUNT) {
        Value::Nil => Some(1),
        Value::Int(count) => Some(count),
        Value::Float(count) if count.fract() == 0.0 => Some(count as i64),
        _ => None,
    };
    let [own, other] =
        [a, b].map(|facts| facts.properties.iter().filter(|(name, _)| **name != *COUNT));
    let is_alike = a.type_name == b.type_name && a.tags == b.tags && own.eq(other);
    count(a).filter(|_| is_alike)?.checked_add(count(b)?)
}
