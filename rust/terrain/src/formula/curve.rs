//! Godot's `Curve`, as an input.

use serde::{Deserialize, Serialize};

use super::bounds::Bounds;
use super::operation::lerp;

/// A function through some points, which is level before the first and after the last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curve(pub Vec<CurvePoint>);

/// A point of a [`Curve`]. They are in the order of their offsets.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CurvePoint {
    /// Where along the curve the point is.
    pub offset: f32,
    /// The curve's value there.
    pub value: f32,
    /// The slopes to the left and to the right.
    pub tangents: [f32; 2],
}

impl Curve {
    pub(super) fn is_valid(&self) -> bool {
        let numbers = |it: &CurvePoint| [it.offset, it.value, it.tangents[0], it.tangents[1]];
        self.0.iter().flat_map(numbers).all(f32::is_finite)
            && self.0.is_sorted_by_key(|it| it.offset)
    }

    pub(super) fn at(&self, offset: f64) -> f64 {
        let next = self.0.partition_point(|point| f64::from(point.offset) <= offset);
        match (next.checked_sub(1).map(|last| self.0[last]), self.0.get(next)) {
            _ if offset.is_nan() => offset,
            (Some(from), Some(&to)) => {
                let [start, end] = [from.offset, to.offset].map(f64::from);
                let (share, [a, b, c, d]) = ((offset - start) / (end - start), controls(from, to));
                let [a, b, c] = [lerp(a, b, share), lerp(b, c, share), lerp(c, d, share)];
                lerp(lerp(a, b, share), lerp(b, c, share), share)
            }
            (Some(end), None) | (None, Some(&end)) => end.value.into(),
            (None, None) => 0.0,
        }
    }

    /// A stretch between two points keeps within its control points.
    pub(super) fn bounds(&self, offsets: Bounds) -> Bounds {
        let is_met = |[from, to]: &&[CurvePoint; 2]| {
            f64::from(from.offset) <= offsets.high && f64::from(to.offset) >= offsets.low
        };
        let stretches = self.0.array_windows().filter(is_met);
        let ends = Bounds::of(&[self.at(offsets.low), self.at(offsets.high)]);
        let all =
            stretches.fold(ends, |all, &[from, to]| all.hull(Bounds::of(&controls(from, to))));
        all.padded(all.magnitude())
    }
}

/// The values of the Bézier curve's four control points, which are evenly spaced.
fn controls(from: CurvePoint, to: CurvePoint) -> [f64; 4] {
    let third = (f64::from(to.offset) - f64::from(from.offset)) / 3.0;
    let [start, end, leaving, arriving] =
        [from.value, to.value, from.tangents[1], to.tangents[0]].map(f64::from);
    [start, start + third * leaving, end - third * arriving, end]
}
