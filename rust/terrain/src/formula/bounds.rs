//! Interval arithmetic: what a value can be, given what its arguments can be.
//!
//! Rounding never reverses the order of two results. So working out the ends with the same operations as the values
//! gives bounds that hold to the last bit.

use super::operation::{Operation, lerp};

/// Past this a value counts as unknown, which leaves room to multiply known ones.
const LARGEST: f64 = 1e100;

/// The least and the most that a value is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    /// The value may be anything, NaN included.
    pub const UNKNOWN: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    pub fn new(low: f64, high: f64) -> Self {
        if low >= -LARGEST && high <= LARGEST { Self { low, high } } else { Self::UNKNOWN }
    }

    pub fn within(limit: f64) -> Self {
        Self::new(-limit, limit)
    }

    #[inline(always)]
    pub fn of(values: &[f64]) -> Self {
        // Several running ends, so that the loop can use vectors.
        let (mut low, mut high, mut has_nan) = ([f64::MAX; 8], [f64::MIN; 8], false);
        for group in values.chunks(8) {
            for (lane, &value) in group.iter().enumerate() {
                low[lane] = if value < low[lane] { value } else { low[lane] };
                high[lane] = if value > high[lane] { value } else { high[lane] };
                has_nan |= value.is_nan();
            }
        }
        let ends =
            (low.into_iter().fold(f64::MAX, f64::min), high.into_iter().fold(f64::MIN, f64::max));
        if has_nan { Self::UNKNOWN } else { Self::new(ends.0, ends.1) }
    }

    pub fn is_known(self) -> bool {
        self.high <= LARGEST
    }

    /// The one value that it can be, if there is only one.
    pub fn exact(self) -> Option<f64> {
        (self.low == self.high).then_some(self.low)
    }

    /// Whether the value is above 0, if that is certain either way.
    pub fn is_positive(self) -> Option<bool> {
        (self.low > 0.0 || self.high <= 0.0).then_some(self.low > 0.0)
    }

    /// The most that the value is from 0.
    pub fn magnitude(self) -> f64 {
        self.high.max(-self.low)
    }

    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// With room for the rounding of several steps, on values up to `magnitude`.
    pub fn padded(self, magnitude: f64) -> Self {
        Self::new(self.low - magnitude * 1e-12, self.high + magnitude * 1e-12)
    }

    /// The bounds of a value times itself.
    pub fn squared(self) -> Self {
        let Self { low, high } = Operation::Abs.bounds([self; 3]);
        Self::new(low * low, high * high)
    }

    fn holds_zero(self) -> bool {
        self.low <= 0.0 && self.high >= 0.0
    }
}

impl Operation {
    /// The bounds of the result. Arguments that the operation does not take must be exact.
    pub fn bounds(self, [a, b, c]: [Bounds; 3]) -> Bounds {
        if let (Self::Choose, Some(is_positive)) = (self, a.is_positive()) {
            return if is_positive { b } else { c };
        }
        if !(a.is_known() && b.is_known() && c.is_known()) {
            return Bounds::UNKNOWN;
        }
        if let (Some(a), Some(b), Some(c)) = (a.exact(), b.exact(), c.exact()) {
            let value = self.of([a, b, c]);
            return Bounds::new(value, value);
        }
        let rising = || Bounds::new(self.of([a.low, b.low, 0.0]), self.of([a.high, b.high, 0.0]));
        let corners = || {
            let pairs = [[a.low, b.low], [a.low, b.high], [a.high, b.low], [a.high, b.high]];
            Bounds::of(&pairs.map(|[a, b]| self.of([a, b, 0.0])))
        };
        match self {
            Self::Floor | Self::Sqrt | Self::Add | Self::Min | Self::Max => rising(),
            Self::Ease if a.high <= 0.0 || a.low >= 1.0 => rising(),
            Self::Ease => Bounds { low: (rising().low - 1e-12).max(0.0), ..rising().padded(1.0) },
            Self::Abs => Bounds::new(a.low.max(-a.high).max(0.0), a.magnitude()),
            Self::Sin | Self::Cos => {
                let (first, width) = (self.of([a.low, 0.0, 0.0]), a.high - a.low + 1e-12);
                Bounds::new((first - width).max(-1.0), (first + width).min(1.0))
            }
            Self::Subtract => Bounds::new(a.low - b.high, a.high - b.low),
            Self::Multiply => corners(),
            Self::Divide if !b.holds_zero() => corners(),
            Self::Power if a.low > 0.0 || (a.low == 0.0 && b.low > 0.0) => {
                let ends = corners();
                Bounds::new(ends.low * (1.0 - 1e-12), ends.high * (1.0 + 1e-12))
            }
            Self::Divide | Self::Power => Bounds::UNKNOWN,
            Self::Lerp => {
                let end = |of: Bounds, is_high: usize| if is_high == 0 { of.low } else { of.high };
                let corners: [f64; 8] =
                    std::array::from_fn(|at| lerp(end(a, at & 1), end(b, at & 2), end(c, at & 4)));
                Bounds::of(&corners).padded(a.hull(b).magnitude() * (1.0 + c.magnitude()))
            }
            Self::Choose => b.hull(c),
        }
    }
}
