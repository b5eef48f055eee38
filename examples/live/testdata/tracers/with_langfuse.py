"""Saves the spans that Langfuse's SDK sends in ./spans, and in ./traces each trace as the SDK's own types dump it.

No Langfuse server runs. What it would make of each span is done here.
"""

import json
import pathlib
from datetime import UTC, datetime

from langfuse import Langfuse
from langfuse.api import ObservationV2
from langfuse.langchain import CallbackHandler
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from team import TASKS, graph


def observation(span):
    own = {k.removeprefix("langfuse.observation."): v for k, v in span.attributes.items()}
    return ObservationV2.model_construct(
        id=f"{span.context.span_id:016x}",
        trace_id=f"{span.context.trace_id:032x}",
        parent_observation_id=span.parent and f"{span.parent.span_id:016x}",
        type=own["type"].upper(),
        name=span.name,
        start_time=datetime.fromtimestamp(span.start_time / 1e9, UTC),
        end_time=datetime.fromtimestamp(span.end_time / 1e9, UTC),
        model=own.get("model.name"),
        input=json.loads(own["input"]),
        output=json.loads(own["output"]),
        metadata={k.removeprefix("metadata."): v for k, v in own.items() if k.startswith("metadata.")},
    ).model_dump()


exporter = InMemorySpanExporter()
client = Langfuse(
    public_key="pk-dummy", secret_key="sk-dummy", base_url="http://127.0.0.1:8642", span_exporter=exporter
)
pathlib.Path("spans").mkdir()
for n, task in enumerate(TASKS):
    graph.invoke({"text": task}, {"callbacks": [CallbackHandler()]})
    client.flush()
    spans = sorted(exporter.get_finished_spans(), key=lambda span: span.context.span_id)
    exporter.clear()
    pathlib.Path(f"spans/{n}.json").write_text("\n".join(span.to_json() for span in spans))
    trace = {"id": f"{spans[0].context.trace_id:032x}", "observations": list(map(observation, spans))}
    pathlib.Path(f"traces/{n}.json").write_text(json.dumps(trace, default=str))
