-- Each residue's predicted lDDT, from the methods that give one.
ALTER TABLE predicted_residues ADD COLUMN lddts FLOAT[];
