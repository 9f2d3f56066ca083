-- The first takes the place of numbers and atom_slots, and the second of xyz if three decimals
-- hold it. Those lists are then empty. See store/packed_chains.py.
ALTER TABLE coordinates ADD COLUMN packed_residues BLOB;
ALTER TABLE coordinates ADD COLUMN packed_xyz BLOB;
