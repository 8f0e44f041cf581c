//! Bytes from anyone give a message or an error, and never a panic or a huge allocation.

use glam::{Quat, Vec3};
use loam_map::{Area, Block, BlockTable, Cell, CellBox, Chunk, Edit, LocalCell, Position, starter};
use loam_protocol::{
    Delivery, GridId, GridRequest, Message, Move, Multicast, PackedChunks, Packet, Pose, Sighting,
    TerrainLimits, ToGuest, ToHost, Unreliable, WireEdit,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn chunks(table: &BlockTable) -> Vec<Chunk> {
    let mut mixed = Chunk::AIR;
    for (index, name) in ["stone", "water", "torch", "dirt"].into_iter().enumerate() {
        mixed.set(LocalCell::new(index, index * 3, 15), table.block(name).unwrap());
    }
    vec![Chunk::AIR, mixed]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_junk_decodes_to_is_safe_to_check(variant in 0u8..20, is_for_grid: bool, junk: Vec<u8>) {
        let head: &[u8] = if is_for_grid { &[1, 0, variant] } else { &[variant] };
        let bytes = [head, &junk[..]].concat();
        for length in 0..bytes.len() {
            let _ = (ToGuest::decode(&bytes[..length]), Unreliable::decode(&bytes[..length]));
            let _ = (Packet::decode(&bytes[..length]), Multicast::decode(&bytes[..length]));
            match ToHost::decode(&bytes[..length]) {
                Ok(ToHost::Grid(_, GridRequest::Want(areas))) if TerrainLimits::default().allow(&areas) => {
                    prop_assert!(Area::merge(&areas, Default::default()).len() < 20_000);
                }
                Ok(message) => prop_assert!(ToHost::decode(&message.encode()).is_ok()),
                Err(_) => {}
            }
        }
    }

    #[test]
    fn any_edit_comes_back_whole_and_can_be_checked(from: [i32; 3], to: [i32; 3], radius: u16) {
        let (cells, block) = (CellBox::new(from.into(), to.into()), Block::AIR);
        for edit in [Edit::Box { cells, block }, Edit::Sphere { center: from.into(), radius, block }] {
            let _ = edit.check(Default::default(), &BlockTable::default());
            let message = ToHost::Grid(GridId(2), GridRequest::Edit(7, WireEdit::Plain(edit)));
            prop_assert_eq!(ToHost::decode(&message.encode()), Ok(message));
        }
    }
}

#[test]
fn a_claimed_length_and_trailing_bytes_are_refused() {
    let huge_name = [&[0, 253], &u64::MAX.to_le_bytes()[..]].concat();
    assert!(ToHost::decode(&huge_name).is_err());
    assert!(ToHost::decode(&[ToHost::Credit(1).encode(), vec![0]].concat()).is_err());
}

#[test]
fn chunks_unpack_only_as_what_they_are() {
    let table = starter::table();
    let packed = PackedChunks::new(&chunks(&table));
    assert_eq!(packed.unpack(2, &table), Ok(chunks(&table)));
    assert!(packed.unpack(1, &table).is_err() && packed.unpack(3, &table).is_err());
    assert!(packed.unpack(2, &BlockTable::default()).is_err());
}

#[test]
fn a_rough_move_is_close_and_under_half_the_size() {
    let position = Position { cell: Cell::new(400, 20, -400), offset: Vec3::new(0.3, 1.0, 0.5) };
    let rotation = Quat::from_rotation_y(2.0) * Quat::from_rotation_x(-0.4);
    let pose = Pose { position, rotation, velocity: Vec3::new(4.3, -0.2, 0.0) };
    let moved = Move { peer: 200, time_ms: 900_000, placements: 0, grid: GridId(1), pose };
    let rough = Sighting::Rough(moved.into());
    let seen = rough.to_move();
    assert_eq!(Move { pose, ..seen }, moved);
    assert!(seen.pose.is_valid() && seen.pose.position.point().distance(position.point()) < 0.005);
    assert!(seen.pose.rotation.angle_between(rotation).to_degrees() < 1.0);
    assert!(seen.pose.velocity.distance(pose.velocity) < 0.06);
    let size = |sighting| Unreliable::Sightings(vec![sighting; 10]).encode().len();
    assert!(2 * size(rough) < size(Sighting::Exact(moved)));

    let sightings = [rough, Sighting::Exact(moved)].repeat(Unreliable::MAX_SIGHTINGS / 2);
    let encoded = Vec::from_iter(sightings.iter().map(Sighting::encode));
    let joined = Unreliable::encoded_sightings(&Vec::from_iter(encoded.iter().map(Vec::as_slice)));
    assert_eq!(joined, Unreliable::Sightings(sightings).among_moves());
}

#[test]
fn the_longest_packet_for_the_most_peers_fits_a_guests_longest_message() {
    let delivery = Delivery { channel: u32::MAX, ..Delivery::default() };
    let mut packet = Packet { peer: u32::MAX, delivery, bytes: vec![u8::MAX; Packet::MAX_BYTES] };
    let mut multicast = Multicast::from(packet.clone());
    for count in 1..=Multicast::MAX_RECIPIENTS {
        packet.peer -= 1;
        assert_eq!(multicast.merge(&packet), count < Multicast::MAX_RECIPIENTS);
    }
    assert!(Unreliable::Multicast(multicast).encode().len() <= 1 << 20);
}

#[test]
fn only_channel_zero_shares_the_main_stream_and_none_the_lane_of_moves() {
    let stream = |channel| Delivery { channel, ..Delivery::default() }.stream();
    assert!((0..255).all(|channel| u32::from(stream(channel)) == channel));
    assert!((255..1000).chain([u32::MAX]).all(|channel| (1..255).contains(&stream(channel))));
}

#[test]
fn a_guest_may_want_only_so_much() {
    let limits =
        TerrainLimits { view_distance: 128, held_columns: 100, ..TerrainLimits::default() };
    let view = |distance| Area::around(Cell::ZERO, distance).loaded_to_mesh();
    let strip = |length| Area::covering(CellBox::new(Cell::ZERO, Cell::X * length));
    assert!(limits.allow(&[view(128), view(128), strip(1599)]));
    assert!(!limits.allow(&[view(128), view(128), strip(1600)]));
    assert!(!limits.allow(&[view(129)]));
}
