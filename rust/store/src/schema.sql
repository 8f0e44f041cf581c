-- docs/save-format.md says what each table and each blob holds.
CREATE TABLE worlds (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    seed INTEGER NOT NULL,
    min_y INTEGER NOT NULL,
    max_y INTEGER NOT NULL,
    generator INTEGER NOT NULL,
    checksum INTEGER NOT NULL
);
CREATE TABLE generators (id INTEGER PRIMARY KEY, settings TEXT NOT NULL UNIQUE);
CREATE TABLE blocks (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    properties TEXT,
    checksum INTEGER NOT NULL
);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, generator INTEGER NOT NULL, bytes BLOB NOT NULL);
CREATE TABLE columns (id INTEGER PRIMARY KEY, bottom INTEGER NOT NULL);
CREATE TABLE stored_layers (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TABLE edits (id INTEGER PRIMARY KEY, key INTEGER NOT NULL, bytes BLOB NOT NULL);
CREATE INDEX edits_by_key ON edits (key);
CREATE TABLE tiles (key INTEGER PRIMARY KEY, generator INTEGER NOT NULL, bytes BLOB NOT NULL);
CREATE TABLE regions (key INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TABLE region_summaries (key INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TABLE world_data (name TEXT PRIMARY KEY, bytes BLOB NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE players (name TEXT PRIMARY KEY, bytes BLOB NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE world_records (
    world INTEGER NOT NULL,
    name TEXT NOT NULL,
    bytes BLOB NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (world, name)
);
CREATE TABLE damaged (key NOT NULL, source TEXT NOT NULL, bytes BLOB);
