CREATE OR REPLACE VIEW interface_truth AS
SELECT parts.dataset, parts.target, parts.unit, parts.model, a.chain AS chain_a, b.chain AS chain_b,
    unnest(json_transform(measures, '${interface_measures}')), capri, contacts,
    a.model_chain AS model_chain_a, b.model_chain AS model_chain_b
FROM true_parts AS parts
JOIN chain_pairs AS a ON (a.dataset, a.target, a.unit, a.model, a.native_slot)
    = (parts.dataset, parts.target, parts.unit, parts.model, slot_a)
JOIN chain_pairs AS b ON (b.dataset, b.target, b.unit, b.model, b.native_slot)
    = (parts.dataset, parts.target, parts.unit, parts.model, slot_b);
COMMENT ON VIEW interface_truth IS 'Each model against each interface of a native';
COMMENT ON COLUMN interface_truth.chain_a IS 'As the native names it';
COMMENT ON COLUMN interface_truth.chain_b IS 'Its partner';
COMMENT ON COLUMN interface_truth.dockq IS 'DockQ, 0-1; 0 if the model lacks one of the chains';
COMMENT ON COLUMN interface_truth.fnat IS 'The share of the true contacts that the model has';
COMMENT ON COLUMN interface_truth.irmsd IS 'Backbone RMSD of the interface, in Å';
COMMENT ON COLUMN interface_truth.lrmsd IS 'Backbone RMSD of the smaller chain once the larger is fitted, in Å';
COMMENT ON COLUMN interface_truth.fnonnat IS 'The share of the model''s contacts that are wrong';
COMMENT ON COLUMN interface_truth.qs_global IS 'QS-global, 0-1';
COMMENT ON COLUMN interface_truth.qs_best IS 'QS-best, 0-1';
COMMENT ON COLUMN interface_truth.ics IS 'Interface contact score, 0-1';
COMMENT ON COLUMN interface_truth.ips IS 'Interface patch score, 0-1';
COMMENT ON COLUMN interface_truth.ilddt IS 'lDDT between the two chains, 0-1';
COMMENT ON COLUMN interface_truth.capri IS 'CAPRI''s class: incorrect, acceptable, medium or high';
COMMENT ON COLUMN interface_truth.contacts IS 'Pairs of residues that touch in the native';
COMMENT ON COLUMN interface_truth.model_chain_a IS 'The chain of the model that answers chain_a';
COMMENT ON COLUMN interface_truth.model_chain_b IS 'The same for chain_b';

CREATE OR REPLACE VIEW chain_truth AS
SELECT dataset, target, unit, model, chain, model_chain,
    unnest(json_transform(measures, '${monomer_measures}'))
FROM (SELECT *, slot_a AS native_slot FROM true_parts WHERE slot_b IS NULL)
JOIN chain_pairs USING (dataset, target, unit, model, native_slot);
COMMENT ON VIEW chain_truth IS 'Each chain of a complex by itself, against that of the native';
COMMENT ON COLUMN chain_truth.chain IS 'As the native names it';
COMMENT ON COLUMN chain_truth.model_chain IS 'As the model names it; NULL if the model lacks it';
COMMENT ON COLUMN chain_truth.gdt_ts IS 'As in model_truth';
COMMENT ON COLUMN chain_truth.gdt_ha IS 'As in model_truth';
COMMENT ON COLUMN chain_truth.tm_score IS 'As in model_truth';
COMMENT ON COLUMN chain_truth.maxsub IS 'As in model_truth';
COMMENT ON COLUMN chain_truth.rmsd IS 'As in model_truth';
COMMENT ON COLUMN chain_truth.lddt IS 'As in model_truth';
COMMENT ON COLUMN chain_truth.lddt_checked IS 'As in model_truth';

CREATE OR REPLACE VIEW chain_scores AS
SELECT dataset, target, pool, model, method, chain, score
FROM (SELECT *, slot_a AS slot FROM predicted_parts WHERE slot_b IS NULL)
JOIN model_chains USING (dataset, target, model, slot);
COMMENT ON VIEW chain_scores IS 'What each method predicts for each chain of a complex';
COMMENT ON COLUMN chain_scores.chain IS 'As the model names it';
COMMENT ON COLUMN chain_scores.score IS 'On 0-1; higher is better';

CREATE OR REPLACE VIEW interface_scores AS
WITH judged AS (
    SELECT DISTINCT dataset, target, unit, model FROM chain_mappings
    ANTI JOIN (FROM native_choices WHERE NOT is_best) USING (dataset, target, unit, model)
), named AS (
    SELECT parts.*, a.chain AS chain_a, b.chain AS chain_b,
        list_sort([a.chain, b.chain]) AS chains
    FROM predicted_parts AS parts
    JOIN model_chains AS a ON (a.dataset, a.target, a.model, a.slot)
        = (parts.dataset, parts.target, parts.model, slot_a)
    JOIN model_chains AS b ON (b.dataset, b.target, b.model, b.slot)
        = (parts.dataset, parts.target, parts.model, slot_b)
)
SELECT dataset, target, pool, model, method, chain_a, chain_b, score,
    if(unit IS NULL, NULL, coalesce(dockq, 0)) AS true_dockq
FROM named
LEFT JOIN (SELECT DISTINCT ON (dataset, target, model) * FROM judged ORDER BY unit)
    USING (dataset, target, model)
LEFT JOIN (
    SELECT dataset, target, unit, model, dockq, list_sort([model_chain_a, model_chain_b]) AS chains
    FROM interface_truth
) USING (dataset, target, unit, model, chains);
COMMENT ON VIEW interface_scores IS 'What each method predicts for each interface of a model';
COMMENT ON COLUMN interface_scores.chain_a IS 'As the model names it';
COMMENT ON COLUMN interface_scores.chain_b IS 'Its partner';
COMMENT ON COLUMN interface_scores.score IS 'On 0-1; higher is better';
COMMENT ON COLUMN interface_scores.true_dockq IS 'Through the chain mapping; 0 if the native lacks this interface, NULL with no native';

CREATE OR REPLACE VIEW interface_residue_scores AS
FROM (
    SELECT dataset, target, pool, model, method, chain,
        (generate_subscripts(interface_chances[first:last], 1) + first_residue - 1)::INTEGER
            AS residue,
        unnest(interface_chances[first:last]) AS chance
    FROM predicted_residues JOIN chain_rows USING (dataset, target, model)
) WHERE NOT isnan(chance)
UNION ALL SELECT dataset, target, pool, model, method, unnest(chains), unnest(residues), unnest(chances)
FROM imported_chances;
COMMENT ON VIEW interface_residue_scores IS 'What each method predicts for each residue in an interface of a model';
COMMENT ON COLUMN interface_residue_scores.chain IS 'As the model names it';
COMMENT ON COLUMN interface_residue_scores.chance IS 'That the residue is in the true interface, 0-1';
