CREATE OR REPLACE VIEW selection_decisions AS FROM decisions;
COMMENT ON VIEW selection_decisions IS 'Each choice that a method made in a pool, and why';
COMMENT ON COLUMN selection_decisions.step IS 'Such as redundancy, ranking, cluster, top five or combination';
COMMENT ON COLUMN selection_decisions.outcome IS 'What was decided';
COMMENT ON COLUMN selection_decisions.reason IS 'Why, in words';
COMMENT ON COLUMN selection_decisions.position IS 'The place in the top five that the choice concerns, 1-5';

CREATE OR REPLACE VIEW top_five AS
SELECT dataset, target, pool, method, position, chosen.model, chosen.reason,
    combined.outcome AS combination
FROM (FROM decisions WHERE step = 'top five') AS chosen
LEFT JOIN (FROM decisions WHERE step = 'combination') AS combined
    USING (dataset, target, pool, method, position);
COMMENT ON VIEW top_five IS 'The five diverse models that multicom chose in each pool';
COMMENT ON COLUMN top_five.position IS '1 for the first model, up to 5';
COMMENT ON COLUMN top_five.reason IS 'Why the model was chosen';
COMMENT ON COLUMN top_five.combination IS 'global or local if it was combined with similar models, else seed kept';

CREATE OR REPLACE VIEW user_consensus AS
SELECT method, rule, members FROM consensus_definitions;
COMMENT ON VIEW user_consensus IS 'Consensus methods defined with foldgauge consensus';
COMMENT ON COLUMN user_consensus.rule IS 'average-rank, mean-score or mean-z';
COMMENT ON COLUMN user_consensus.members IS 'The methods that it merges';

CREATE OR REPLACE VIEW best_models AS
SELECT dataset, target, pool, method, model, score, score_low, score_high, interface_score,
    count(*) OVER scored AS models
FROM model_scores WHERE score IS NOT NULL
WINDOW scored AS (PARTITION BY dataset, target, pool, method)
QUALIFY row_number() OVER (scored ORDER BY score DESC, model) = 1;
COMMENT ON VIEW best_models IS 'The model that each method ranks first in each pool; of equals, the first by name';
COMMENT ON COLUMN best_models.score IS 'Its score, as in model_scores';
COMMENT ON COLUMN best_models.score_low IS 'Lower end of the 90% interval, if the method gives one';
COMMENT ON COLUMN best_models.score_high IS 'Upper end of the 90% interval';
COMMENT ON COLUMN best_models.interface_score IS 'Of a complex: its interfaces together';
COMMENT ON COLUMN best_models.models IS 'How many models the method scored in the pool';
