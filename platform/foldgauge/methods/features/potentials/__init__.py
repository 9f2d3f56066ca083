"""Statistical potentials: atoms in, an energy in kT for each residue out. Low is good."""
