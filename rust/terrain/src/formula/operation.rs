//! The arithmetic of formulas. Each result is exactly defined, so it is the same on any machine and in any vector width.

/// What a node makes of its arguments. Any NaN among those that it uses gives NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Abs,
    Floor,
    Sqrt,
    Sin,
    Cos,
    /// The S of `smoothstep`, of a value that is first kept within 0 and 1.
    Ease,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
    Lerp,
    Choose,
}

/// Sets each lane of `out` to `rule` of the arguments' lanes.
#[inline(always)]
pub fn each_lane<const N: usize>(
    out: &mut [f64; N],
    [a, b, c]: [&[f64; N]; 3],
    rule: impl Fn(f64, f64, f64) -> f64,
) {
    for lane in 0..N {
        out[lane] = rule(a[lane], b[lane], c[lane]);
    }
}

#[inline(always)]
pub fn lerp(from: f64, to: f64, share: f64) -> f64 {
    from + (to - from) * share
}

impl Operation {
    #[inline(always)]
    pub fn apply<const N: usize>(self, out: &mut [f64; N], of: [&[f64; N]; 3]) {
        match self {
            Self::Abs => each_lane(out, of, |a, _, _| a.abs()),
            Self::Floor => each_lane(out, of, |a, _, _| a.floor()),
            Self::Sqrt => each_lane(out, of, |a, _, _| a.sqrt()),
            // The system's own functions differ from one platform to the next.
            Self::Sin => each_lane(out, of, |a, _, _| libm::sin(a)),
            Self::Cos => each_lane(out, of, |a, _, _| libm::cos(a)),
            Self::Ease => each_lane(out, of, |a, _, _| {
                let share = a.clamp(0.0, 1.0);
                share * share * (3.0 - 2.0 * share)
            }),
            Self::Add => each_lane(out, of, |a, b, _| a + b),
            Self::Subtract => each_lane(out, of, |a, b, _| a - b),
            Self::Multiply => each_lane(out, of, |a, b, _| a * b),
            // Adding zero drops the sign of a zero, which bounds do not keep.
            Self::Divide => each_lane(out, of, |a, b, _| a / (b + 0.0)),
            Self::Power => each_lane(out, of, |a, b, _| libm::pow(a + 0.0, b)),
            Self::Min => each_lane(out, of, |a, b, _| if (a < b) | a.is_nan() { a } else { b }),
            Self::Max => each_lane(out, of, |a, b, _| if (a > b) | a.is_nan() { a } else { b }),
            Self::Lerp => each_lane(out, of, lerp),
            Self::Choose => each_lane(out, of, |test, positive, otherwise| match test > 0.0 {
                true => positive,
                false if test.is_nan() => test,
                false => otherwise,
            }),
        }
    }

    /// The result for one set of arguments.
    pub fn of(self, [a, b, c]: [f64; 3]) -> f64 {
        let mut out = [0.0];
        self.apply(&mut out, [&[a], &[b], &[c]]);
        out[0]
    }
}
