"""Saves each job's trace as MLflow returns it, in ./traces."""

import pathlib

import mlflow
from team import TASKS, graph

mlflow.set_tracking_uri(pathlib.Path("mlruns").absolute().as_uri())
mlflow.set_experiment("team")
mlflow.langchain.autolog()
for n, task in enumerate(TASKS):
    graph.invoke({"text": task})
    trace = mlflow.get_trace(mlflow.get_last_active_trace_id(), flush=True)
    pathlib.Path(f"traces/{n}.json").write_text(trace.to_json())
