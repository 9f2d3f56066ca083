"""Put FOLDER/figures.json into MLflow's default local store, and time the way back out.

Each version is a run, and each target and measure a metric, which one `search_runs` returns.
"""

import json
import sys
import time
from collections import defaultdict
from pathlib import Path

import mlflow
from mlflow.entities import Metric, Param

folder = Path(sys.argv[1])
runs = defaultdict(list)
for row in json.loads((folder / "figures.json").read_text(encoding="utf-8")):
    version, target = f"{row.pop('method')}@{row.pop('version_number')}", row.pop("target")
    runs[version] += [Metric(f"{target}/{m}", v, 0, 0) for m, v in row.items() if v is not None]

mlflow.set_tracking_uri(f"sqlite:///{folder / 'mlflow.db'}")
client = mlflow.MlflowClient()
experiment = client.create_experiment("versions", str(folder / "artifacts"))
for version, metrics in runs.items():
    run = client.create_run(experiment).info.run_id
    client.log_batch(run, metrics, [Param("version", version)])

times = []
for _ in range(4):
    start = time.process_time()
    found = mlflow.search_runs([experiment])
    times.append(time.process_time() - start)
assert found.filter(like="metrics.").count().sum() == sum(map(len, runs.values()))
print(json.dumps({f"MLflow {mlflow.__version__}, search_runs on SQLite": min(times[1:])}))
