//! Several steps in one input, each after its length as a little-endian `u16`.

use std::iter;

/// Splits an input into its steps. A length past the end takes what is left, so that any bytes are
/// some steps.
pub fn split(mut bytes: &[u8]) -> Vec<&[u8]> {
    let steps = iter::from_fn(|| {
        let (&length, rest) = bytes.split_first_chunk()?;
        let step;
        (step, bytes) = rest.split_at(rest.len().min(u16::from_le_bytes(length).into()));
        Some(step)
    });
    steps.collect()
}

/// Makes an input of each list of steps.
pub fn join_each(inputs: Vec<Vec<Vec<u8>>>) -> Vec<Vec<u8>> {
    let with_length = |step: Vec<u8>| {
        let length = u16::try_from(step.len()).expect("a sample's steps are short");
        length.to_le_bytes().into_iter().chain(step)
    };
    inputs.into_iter().map(|steps| steps.into_iter().flat_map(with_length).collect()).collect()
}
