CREATE OR REPLACE VIEW model_confidence AS
SELECT dataset, target, model, predictor, plddt, ptm, iptm, own_score, own_error FROM confidences;
COMMENT ON VIEW model_confidence IS 'What predictors say of their own models';
COMMENT ON COLUMN model_confidence.predictor IS 'The program, such as AlphaFold 3; NULL if the files do not say';
COMMENT ON COLUMN model_confidence.plddt IS 'Mean pLDDT of the scored residues, 0-100';
COMMENT ON COLUMN model_confidence.ptm IS 'Predicted TM-score, 0-1';
COMMENT ON COLUMN model_confidence.iptm IS 'The same for the interfaces; NULL for a single chain';
COMMENT ON COLUMN model_confidence.own_score IS 'What the predictor ranks by. It cannot be compared between predictors';
COMMENT ON COLUMN model_confidence.own_error IS 'Mean error in Å that the predictor expects, with --b-factors error';
