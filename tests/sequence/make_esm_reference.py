"""Write esm_reference.json from the reference implementation. Needs torch and transformers."""

import json
from pathlib import Path

import torch
import transformers

REPOSITORY = "facebook/esm2_t30_150M_UR50D"
REVISION = "a695f6045e2e32885fa60af20c13cb35398ce30c"
UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGGX"

tokenizer = transformers.AutoTokenizer.from_pretrained(REPOSITORY, revision=REVISION)
model = transformers.EsmForMaskedLM.from_pretrained(
    REPOSITORY, revision=REVISION, attn_implementation="eager"
).eval()
with torch.no_grad():
    tokens = tokenizer(UBIQUITIN, return_tensors="pt")
    output = model(**tokens, output_hidden_states=True, output_attentions=True)

amino_acids = tokenizer.convert_tokens_to_ids(list("ARNDCQEGHILKMFPSTWYV"))
values = {
    "final": output.hidden_states[-1][0, 1:-1][::19, ::64],
    "probabilities": output.logits[0, 1:-1][::19, amino_acids].softmax(-1),
    "last_attention": output.attentions[-1][0, :, 1:-1, 1:-1][:, 2, [3, 14, 66]],
}
record = {
    "made_with": f"transformers {transformers.__version__}, torch {torch.__version__}",
    "sequence": UBIQUITIN,
    **{name: value.double().numpy().round(5).tolist() for name, value in values.items()},
}
Path(__file__).with_name("esm_reference.json").write_text(json.dumps(record) + "\n")
