CREATE OR REPLACE VIEW target_composition AS
SELECT dataset, target, stoichiometry, coalesce(chain, 'A') AS chain, coalesce(entity, 0) AS entity,
    sequence[coalesce(start, 0) + 1:coalesce(start + length, -1)] AS sequence,
    coalesce(is_spare, false) AS is_spare
FROM targets LEFT JOIN target_chains USING (dataset, target) WHERE targets.sequence IS NOT NULL;
COMMENT ON VIEW target_composition IS 'The chains of each target that has coordinates';
COMMENT ON COLUMN target_composition.stoichiometry IS 'Such as A2B1; A1 for a single chain';
COMMENT ON COLUMN target_composition.chain IS 'A letter, in order. Each model keeps the names in its own file';
COMMENT ON COLUMN target_composition.entity IS 'Equal for copies of one sequence';
COMMENT ON COLUMN target_composition.sequence IS 'Lower case for DNA and RNA';
COMMENT ON COLUMN target_composition.is_spare IS 'A copy beyond the stoichiometry, which only some models have';

CREATE OR REPLACE VIEW chain_rows AS
SELECT dataset, target, model, slot, model_chains.chain, start + 1 AS first, start + length AS last,
    first_residue
FROM model_chains JOIN target_chains USING (dataset, target, slot);
COMMENT ON VIEW chain_rows IS 'Where each chain of a model lies in its complex, whose chains are laid end to end';
COMMENT ON COLUMN chain_rows.slot IS 'Its place among the chains of the target, from 0';
COMMENT ON COLUMN chain_rows.chain IS 'As the model names it';
COMMENT ON COLUMN chain_rows.first IS 'The place of its first residue, from 1';
COMMENT ON COLUMN chain_rows.last IS 'The place of its last residue';
COMMENT ON COLUMN chain_rows.first_residue IS 'The number that its first residue is shown with';

CREATE OR REPLACE VIEW chain_pairs AS
SELECT mapped.dataset, mapped.target, mapped.unit, mapped.model, native.chain,
    own.chain AS model_chain, native_slot, model_slot
FROM chain_mappings AS mapped
JOIN unit_chains AS native ON (native.dataset, native.target, native.unit, native.slot)
    = (mapped.dataset, mapped.target, mapped.unit, native_slot)
LEFT JOIN model_chains AS own ON own.dataset = mapped.dataset AND own.target = mapped.target
    AND own.model = mapped.model AND own.slot = model_slot;
COMMENT ON VIEW chain_pairs IS 'The chain mapping: each chain of a native that a model was judged on, and the chain that answers it';
COMMENT ON COLUMN chain_pairs.chain IS 'As the native names it';
COMMENT ON COLUMN chain_pairs.model_chain IS 'As the model names it; NULL if the model lacks it';
COMMENT ON COLUMN chain_pairs.native_slot IS 'Its place among the chains of the native, from 0';
COMMENT ON COLUMN chain_pairs.model_slot IS 'Its place among the chains of the target, from 0';

CREATE OR REPLACE VIEW native_choices AS
WITH states AS (
    SELECT dataset, target, unit FROM units
    WHERE problem IS NULL AND regexp_full_match(unit[len(target) + 1:], '${state}')
    QUALIFY count(*) OVER (PARTITION BY dataset, target) > 1
)
SELECT dataset, target, unit, model, sum(value) AS fit,
    1 = row_number() OVER (PARTITION BY dataset, target, model ORDER BY fit DESC, unit) AS is_best
FROM true_scores JOIN states USING (dataset, target, unit)
WHERE NOT imported AND measure IN ('tm_score', 'qs_global') GROUP BY dataset, target, unit, model;
COMMENT ON VIEW native_choices IS 'Where a target has several natives, the one that each model is judged by';
COMMENT ON COLUMN native_choices.fit IS 'TM-score, plus QS-global for a complex';
COMMENT ON COLUMN native_choices.is_best IS 'This native suits the model best, and counts in target_truth';
