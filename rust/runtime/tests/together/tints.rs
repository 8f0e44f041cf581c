//! The pages of biome colours that hosts and guests hold.

use std::collections::BTreeMap;

use loam_map::{Cell, TilePos, TintPage, WorldBounds};
use loam_protocol::{GridId, GridRequest};
use loam_runtime::{Blueprint, Viewer};
use loam_terrain::Biome;

use crate::common::builders;
use crate::party::Party;

type Pages = BTreeMap<TilePos, TintPage>;

/// Looks from each of `cells`, and brings `pages` up to date as a renderer would.
fn look(party: &mut Party, index: usize, cells: &[Cell], far_distance: u32, pages: &mut Pages) {
    let viewer = |(id, &cell)| Viewer { id, cell, distance: 16, far_distance };
    let world = party.games[index].world();
    world.tints.is_drawn = true;
    world.set_viewers(&(0..).zip(cells).map(viewer).collect::<Vec<_>>());
    party.frame();
    party.until("the pages", |party| party.games[index].world().tints.is_complete());
    for (position, page) in party.games[index].world().tints.take_changes() {
        match page {
            Some(page) => pages.insert(position, page),
            None => pages.remove(&position),
        };
    }
}

fn covers(pages: &Pages, cell: Cell) -> bool {
    TilePos::over(cell).any(|position| pages.contains_key(&position))
}

#[test]
fn a_host_and_a_guest_hold_the_generators_colours_for_all_that_they_see() {
    let mut party = Party::new(7, 30);
    party.join();
    let generator = Blueprint { seed: 7, ..Blueprint::default() }.build_generator().unwrap();
    let edge = Cell::new(WorldBounds::REACH - 1, 0, -WorldBounds::REACH);
    for index in [0, 1] {
        let mut pages = Pages::new();
        look(&mut party, index, &[Cell::ZERO, edge], 1100, &mut pages);
        for (&position, page) in &pages {
            assert!(*page == generator.tints(position));
        }
        assert!(pages.contains_key(&TilePos::of(edge, TintPage::MIN_DEPTH)));
        let rim = [Cell::X, Cell::NEG_X, Cell::Z, Cell::NEG_Z].map(|way| way * 1100);
        assert!(rim.iter().all(|&cell| covers(&pages, cell)));

        look(&mut party, index, &[Cell::X * 9000], 0, &mut pages);
        assert!(covers(&pages, Cell::X * 9000) && pages.len() <= 4, "{}", pages.len());
    }
}

#[test]
fn a_flush_waits_for_the_colours_and_none_are_sent_unless_they_are_drawn() {
    let mut party = Party::new(7, 30);
    party.join();
    party.games[1].look_from(Cell::ZERO, 16);
    party.flush(1);
    assert!(party.games[1].world().tints.take_changes().is_empty());
    party.games[1].world().tints.is_drawn = true;
    let bytes = party.bytes_for(|party| party.flush(1));
    assert_eq!(party.games[1].world().tints.take_changes().len(), 4);
    assert!(bytes[1] < TintPage::BYTES as u64 * 2, "{bytes:?}");
}

#[test]
fn land_without_biomes_has_no_pages_and_a_guest_may_ask_only_for_real_ones() {
    let page = |x| TilePos { depth: TintPage::MIN_DEPTH, x, z: 0 };
    let too_many = (0..=TintPage::MAX_HELD as i32).map(page).collect();
    for asked in [too_many, vec![page(i32::MAX)], vec![TilePos { depth: 200, ..page(0) }]] {
        let (mut party, mut pages) = (Party::flat(30, builders()), Pages::new());
        look(&mut party, 1, &[Cell::ZERO], 0, &mut pages);
        assert!(pages.is_empty() && !party.games[1].game.info(GridId::MAIN).has_tints);
        party.games[1].ask(GridRequest::WantTints(asked));
        party.until("the parting", |party| party.parting(1).is_some());
        assert!(party.parting(1).unwrap().contains("pages of colours"));
    }
}

#[test]
fn a_biome_saved_without_colours_is_white_and_is_saved_again_as_it_was() {
    let saved = r#"{"name":"","temperature":0.5,"humidity":0.5,"surface_block":"grass","soil_block":"dirt","trees":[],"plants":[]}"#;
    let white: Biome = serde_json::from_str(saved).unwrap();
    assert_eq!(serde_json::to_string(&white).unwrap(), saved);
    assert_eq!(white, Biome::default());
}
