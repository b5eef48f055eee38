"""Turns pairs of a text and a hypothesis into vectors, by DeBERTa-v3 on ONNX Runtime.

The arguments are the model (a folder, or a name on Hugging Face), its revision, and how many layers to run.
Each line of stdin is a JSON list of pairs. Each line of stdout is a JSON object: any number with the percent
`downloaded`, then `ready`, then a `vector` and its `tokens` for each pair. An `error` is the last.
"""

import base64
import json
import os
import queue
import re
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias


def say(**message: object) -> None:
    print(json.dumps(message), flush=True)


signal.signal(signal.SIGINT, signal.SIG_IGN)  # after Ctrl-C, the trials in flight are still scored

try:
    import huggingface_hub
    import numpy as np
    import onnx
    import onnxruntime
    import safetensors
    import tokenizers
    import tqdm
except ImportError as error:
    say(error=str(error), uninstalled=True)
    sys.exit(1)

Array: TypeAlias = np.ndarray[Any, Any]

WIDTH, HEADS = 1024, 16
# Distances between tokens, up to the farthest, fall in this many buckets each way. Near ones have one each.
BUCKETS, FARTHEST = 256, 511

# These are tokens with a meaning to the model, and in a message only text.
SPECIAL = re.compile(r"\[(CLS|SEP|PAD|MASK)\]")

# A product of 8-bit matrices. Each token and column has its own scale, since one for all distorts the scores.
LINEAR = """
<domain: "fumble", opset_import: ["": 20, "com.microsoft": 1]>
Linear(x, weights, scales, bias) => (y) {
    columns = Constant<value=int64[1] {1}>()
    zero = Constant<value=uint8 {128}>()
    size = Abs(x)
    largest = ReduceMax(size, columns)
    unit = Div(x, largest)
    product = com.microsoft.DynamicQuantizeMatMul(unit, weights, scales, zero)
    restored = Mul(product, largest)
    y = Add(restored, bias)
}
"""

# The publisher ships weights and no graph. This is one layer, in ONNX's syntax; $ stands for its own names.
LAYER = """
    $q = {query} $qh = Reshape($q, split) $Q = Transpose<perm=[1,0,2]>($qh)
    $k = {key}   $kh = Reshape($k, split) $K = Transpose<perm=[1,0,2]>($kh)
    $v = {value} $vh = Reshape($v, split) $V = Transpose<perm=[1,0,2]>($vh)

    $content = com.microsoft.FusedMatMul<transB=1>($Q, $K)
    $PK = Gather<axis=1>($position_keys, buckets)
    $QP = com.microsoft.FusedMatMul<transB=1>($Q, $PK)
    $to_position = GatherElements<axis=2>($QP, distances)
    $PQ = Gather<axis=1>($position_queries, buckets)
    $PQK = com.microsoft.FusedMatMul<transB=1>($PQ, $K)
    $from_position = GatherElements<axis=1>($PQK, distances)
    $scores = Sum($content, $to_position, $from_position)
    $scaled = Mul($scores, scale)
    $attention = Softmax<axis=2>($scaled)
    $heads = MatMul($attention, $V) $rows = Transpose<perm=[1,0,2]>($heads) $joined = Reshape($rows, join)

    $attended = {attended} $sum = Add($attended, {x})
    $y = LayerNormalization<epsilon=1e-7>($sum, $y_weight, $y_bias)
    $wide = {wide} $active = Gelu($wide)
    $narrow = {narrow} $total = Add($narrow, $y)
    $z = LayerNormalization<epsilon=1e-7>($total, $z_weight, $z_bias)
"""


def normalise(x: Array, weight: Callable[[str], Array], name: str) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    standard: Array = centred / np.sqrt(centred.var(-1, keepdims=True) + 1e-7)
    return standard * weight(name + ".weight") + weight(name + ".bias")


def start_session(weight: Callable[[str], Array], layers: int) -> Any:
    values: dict[str, Array] = {
        "split": np.array([0, HEADS, -1]),
        "join": np.array([0, -1]),
        "scale": np.array((3 * WIDTH / HEADS) ** -0.5, np.float32),
    }

    def linear(x: str, name: str) -> str:
        matrix, key = weight(name + ".weight"), name.replace(".", "_")
        scales = np.abs(matrix).max(1) / 127
        values[key] = (matrix.T / scales + 128.5).astype(np.uint8, order="C")
        values[key + "_scales"], values[key + "_bias"] = scales, weight(name + ".bias")
        return f"fumble.Linear({x}, {key}, {key}_scales, {key}_bias)"

    positions = normalise(weight("encoder.rel_embeddings.weight"), weight, "encoder.LayerNorm")
    nodes, x = "", "x"
    for i in range(layers):
        name, own = f"encoder.layer.{i}.", f"layer{i}_"
        for key, projection in ("position_keys", "key_proj"), ("position_queries", "query_proj"):
            projection = name + "attention.self." + projection
            projected = positions @ weight(projection + ".weight").T + weight(projection + ".bias")
            values[own + key] = projected.reshape(len(positions), HEADS, -1).transpose(1, 0, 2).copy()
        for part in "weight", "bias":
            values[f"{own}y_{part}"] = weight(f"{name}attention.output.LayerNorm.{part}")
            values[f"{own}z_{part}"] = weight(f"{name}output.LayerNorm.{part}")
        nodes += LAYER.format(
            x=x,
            query=linear(x, name + "attention.self.query_proj"),
            key=linear(x, name + "attention.self.key_proj"),
            value=linear(x, name + "attention.self.value_proj"),
            attended=linear("$joined", name + "attention.output.dense"),
            wide=linear("$y", name + "intermediate.dense"),
            narrow=linear("$active", name + "output.dense"),
        ).replace("$", own)
        x = own + "z"
    model = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["": 20, "com.microsoft": 1, "fumble": 1]> '
        f"encoder (float[n,{WIDTH}] x, int64[b] buckets, int64[{HEADS},n,n] distances) "
        f"=> (float[n,{WIDTH}] {x}) {{{nodes}}} {LINEAR}"
    )
    while values:
        key, value = values.popitem()
        model.graph.initializer.append(onnx.numpy_helper.from_array(value, key))
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # trials need the cores
    graph = model.SerializeToString()
    del model
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def bucketed(n: int) -> Array:
    """Returns the bucket of the distance from each of n tokens to each."""
    distance, near = np.arange(n)[:, None] - np.arange(n), BUCKETS // 2
    far = np.ceil(np.log(np.maximum(abs(distance), 1) / near) / np.log(FARTHEST / near) * (near - 1)) + near
    bucket = np.where(abs(distance) <= near, distance, far * np.sign(distance))
    return np.clip(bucket + BUCKETS, 0, 2 * BUCKETS - 1).astype(np.int64)


class Encoder:
    def __init__(self, tokenizer_file: str, weights_file: str, layers: int) -> None:
        self.tokenizer = tokenizers.Tokenizer.from_file(tokenizer_file)
        self.tokenizer.no_truncation()

        def weight(name: str) -> Array:
            with safetensors.safe_open(weights_file, "numpy") as file:
                return np.asarray(file.get_tensor("deberta." + name), np.float32)

        self.session = start_session(weight, layers)
        self.words = safetensors.safe_open(weights_file, "numpy").get_slice(
            "deberta.embeddings.word_embeddings.weight"
        )
        self.norm = {name: weight("embeddings.LayerNorm" + name) for name in (".weight", ".bias")}

    def encode(self, text: str, hypothesis: str) -> tuple[Array, int]:
        """Joins the first token's vector to the means of the text's and the hypothesis's; counts tokens."""
        pair = self.tokenizer.encode(SPECIAL.sub(r"(\1)", text), SPECIAL.sub(r"(\1)", hypothesis))
        n, middle = len(pair.ids), pair.type_ids.index(1) - 1
        x = np.concatenate([self.words[i : i + 1] for i in pair.ids]).astype(np.float32)
        distances = bucketed(n)
        inputs = {
            "x": normalise(x, self.norm.__getitem__, ""),
            "buckets": np.arange(distances.min(), distances.max() + 1),
            "distances": np.tile(distances - distances.min(), (HEADS, 1, 1)),
        }
        (y,) = self.session.run(None, inputs)
        return np.concatenate([y[0], y[1 : max(middle, 2)].mean(0), y[middle + 1 :].mean(0)]), n


class Progress(tqdm.tqdm):
    def update(self, n: float = 1) -> None:
        self.n += n
        if (self.total or 0) > 10**8:  # the weights, and not the tokenizer
            say(downloaded=int(100 * self.n / self.total))

    def display(self, *_: object, **__: object) -> None:
        pass


def find(model: str, revision: str, name: str) -> str:
    if Path(model).is_absolute():
        return str(Path(model, name).resolve(strict=True))  # its error names the file
    return str(
        huggingface_hub.hf_hub_download(model, name, revision=revision, token=False, tqdm_class=Progress)
    )


def listen(batches: "queue.Queue[bytes]") -> None:
    """Ends the process with its input, so that it never outlives fumble."""
    for line in open(0, "rb"):  # noqa: SIM115 - sys.stdin's lock would hold up the interpreter's exit
        batches.put(line)
    os._exit(0)


def main() -> None:
    batches: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=listen, args=[batches], daemon=True).start()
    model, revision, layers = sys.argv[1:]
    encoder = Encoder(
        find(model, revision, "tokenizer.json"), find(model, revision, "model.safetensors"), int(layers)
    )
    say(ready=True)
    while True:
        for text, hypothesis in json.loads(batches.get()):
            vector, tokens = encoder.encode(text, hypothesis)
            say(vector=base64.b64encode(vector.astype("<f4").tobytes()).decode(), tokens=tokens)


if __name__ == "__main__":
    try:
        main()
    except Exception as error:  # noqa: BLE001 - fumble shows it, with the fix
        say(error=f"{type(error).__name__}: {error}", uninstalled=isinstance(error, AttributeError))
