"""Turns BERT, RoBERTa or DeBERTa-v3 safetensors into an int8 ONNX graph, so that no torch is needed.

The graph reads one unpadded sequence. Weights go to a side file as they are converted, which keeps
memory low while building and lets onnxruntime map them rather than copy them.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

_WEIGHTS = "model.weights"
_INLINE_BYTES = 1024
_PAGE = 4096
_ROWS_AT_ONCE = 8192
# Seven bits: without VNNI, x86 adds pairs of byte products in 16 bits, and a full range saturates.
_MATRIX_RANGE = 63


def build(source: Path, config: dict[str, Any], target: Path) -> None:
    """Write `target/model.onnx`. It gives logits if the model has a head, else token vectors."""
    with (
        safe_open(source / "model.safetensors", "numpy") as tensors,
        (target / _WEIGHTS).open("wb") as weights,
    ):
        graph = _Graph(tensors, weights)
        encoder = _ENCODERS[config["model_type"]](graph, config)
        output = encoder.output()
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "encoder",
            [helper.make_tensor_value_info(name, TensorProto.INT64, None) for name in encoder.inputs],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)],
        ir_version=9,
    )
    (target / "model.onnx").write_bytes(model.SerializeToString())


def _quantised(rows: NDArray[Any], limit: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers, and the scale of each row."""
    rows = rows.astype(np.float32)
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-12) / limit
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


class _Graph:
    """Nodes and constants under construction. Each method returns the name of its result."""

    def __init__(self, tensors: Any, weights: BinaryIO) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._tensors = tensors
        self._weights = weights
        stored = tensors.keys()
        self.names = {re.sub(r"^(?:bert|roberta|deberta)\.", "", name): name for name in stored}

    def tensor(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._tensors.get_tensor(self.names[name]), np.float32)

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        if array.nbytes <= _INLINE_BYTES:
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        self._weights.write(bytes(-self._weights.tell() % _PAGE))
        constant = TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        place = {"location": _WEIGHTS, "offset": self._weights.tell(), "length": array.nbytes}
        for key, value in place.items():
            constant.external_data.add(key=key, value=str(value))
        self._weights.write(np.ascontiguousarray(array).data)
        self.constants.append(constant)
        return name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def apply(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def look_up(self, table: str, ids: str) -> str:
        stored = self._tensors.get_slice(self.names[f"embeddings.{table}_embeddings.weight"])
        length = stored.get_shape()[0]
        parts = [
            _quantised(stored[start : min(length, start + _ROWS_AT_ONCE)], 127)
            for start in range(0, length, _ROWS_AT_ONCE)
        ]
        values = self.apply("Gather", self.constant(np.concatenate([part[0] for part in parts])), ids)
        scales = self.apply("Gather", self.constant(np.concatenate([p[1] for p in parts])[:, None]), ids)
        return self.apply("Mul", self.apply("Cast", values, to=TensorProto.FLOAT), scales)

    def linear(self, value: str, layer: str, factor: float = 1.0) -> str:
        matrix, scales = _quantised(self.tensor(f"{layer}.weight") * factor, _MATRIX_RANGE)
        bias = self.constant(self.tensor(f"{layer}.bias") * factor)
        inputs = value, self.constant(matrix.T), self.constant(scales), "", bias
        return self.apply("DynamicQuantizeMatMul", *inputs, domain="com.microsoft")

    def exact_linear(self, value: str, layer: str) -> str:
        product = self.apply("MatMul", value, self.constant(self.tensor(f"{layer}.weight").T))
        return self.apply("Add", product, self.constant(self.tensor(f"{layer}.bias")))


class _Bert:
    inputs: Sequence[str] = ("ids", "types", "positions")
    pooler, pooler_activation, classifier = "pooler.dense", "Tanh", "classifier"

    def __init__(self, graph: _Graph, config: dict[str, Any]) -> None:
        self.graph = graph
        self.config = config
        self.heads: int = config["num_attention_heads"]
        self.head_size: int = config["hidden_size"] // self.heads

    def output(self) -> str:
        graph = self.graph
        hidden = self.normalise(self.embeddings(), "embeddings")
        for number in range(self.config["num_hidden_layers"]):
            hidden = self.layer(hidden, f"encoder.layer.{number}")
        if "qa_outputs.weight" in graph.names:
            return graph.exact_linear(hidden, "qa_outputs")
        if f"{self.classifier}.weight" not in graph.names:
            return hidden
        pooled = graph.exact_linear(graph.apply("Gather", hidden, graph.integers(0)), self.pooler)
        return graph.exact_linear(graph.apply(self.pooler_activation, pooled), self.classifier)

    def embeddings(self) -> str:
        tables = zip(("word", "token_type", "position"), self.inputs, strict=True)
        return self.graph.apply("Sum", *(self.graph.look_up(table, ids) for table, ids in tables))

    def layer(self, hidden: str, layer: str) -> str:
        graph = self.graph
        scores, values = self.attend(hidden, f"{layer}.attention.self")
        mixed = graph.apply("MatMul", graph.apply("Softmax", scores, axis=-1), values)
        mixed = graph.apply("Transpose", mixed, perm=(1, 0, 2))
        mixed = graph.apply("Reshape", mixed, graph.integers(-1, self.config["hidden_size"]))
        hidden = self.residual(hidden, mixed, f"{layer}.attention.output")
        wide = graph.apply("Gelu", graph.linear(hidden, f"{layer}.intermediate.dense"))
        return self.residual(hidden, wide, f"{layer}.output")

    def attend(self, hidden: str, layer: str) -> tuple[str, str]:
        """Attention scores and values, by head."""
        graph = self.graph
        queries = self.by_head(graph.linear(hidden, f"{layer}.query", self.head_size**-0.5))
        keys = self.by_head(graph.linear(hidden, f"{layer}.key"), (1, 2, 0))
        return graph.apply("MatMul", queries, keys), self.by_head(graph.linear(hidden, f"{layer}.value"))

    def by_head(self, value: str, order: tuple[int, int, int] = (1, 0, 2)) -> str:
        split = self.graph.apply("Reshape", value, self.graph.integers(-1, self.heads, self.head_size))
        return self.graph.apply("Transpose", split, perm=order)

    def residual(self, hidden: str, value: str, layer: str) -> str:
        added = self.graph.apply("Add", hidden, self.graph.linear(value, f"{layer}.dense"))
        return self.normalise(added, layer)

    def normalise(self, value: str, layer: str) -> str:
        graph = self.graph
        gain, bias = (graph.constant(graph.tensor(f"{layer}.LayerNorm.{p}")) for p in ("weight", "bias"))
        return graph.apply("LayerNormalization", value, gain, bias, epsilon=self.config["layer_norm_eps"])


class _Roberta(_Bert):
    """It has one token type, and counts positions from after the padding token."""

    inputs = ("ids", "positions")
    pooler, classifier = "classifier.dense", "classifier.out_proj"

    def embeddings(self) -> str:
        graph = self.graph
        positions = graph.apply("Add", "positions", graph.integers(self.config["pad_token_id"] + 1))
        only_type = graph.constant(graph.tensor("embeddings.token_type_embeddings.weight")[0])
        return graph.apply(
            "Sum", graph.look_up("word", "ids"), graph.look_up("position", positions), only_type
        )


class _Deberta(_Bert):
    """Positions enter each layer's attention, as buckets of the distance between two tokens.

    Only buckets `first` up to `last` occur in a sequence, and `distances` counts from `first`.
    """

    inputs = ("ids", "distances", "first", "last")
    pooler_activation = "Gelu"

    def __init__(self, graph: _Graph, config: dict[str, Any]) -> None:
        super().__init__(graph, config)
        if not config.get("share_att_key") or config.get("position_biased_input", True):
            raise ValueError("of the DeBERTa models, only v3 is supported")
        table = graph.tensor("encoder.rel_embeddings.weight")
        table = table - table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + config["layer_norm_eps"])
        gain, bias = graph.tensor("encoder.LayerNorm.weight"), graph.tensor("encoder.LayerNorm.bias")
        self.buckets = table * gain + bias
        self.reversed_distances = graph.apply("Transpose", "distances", perm=(0, 2, 1))

    def embeddings(self) -> str:
        return self.graph.look_up("word", "ids")

    def attend(self, hidden: str, layer: str) -> tuple[str, str]:
        graph = self.graph
        factor = (3 * self.head_size) ** -0.5
        queries = self.by_head(graph.linear(hidden, f"{layer}.query_proj", factor))
        keys = self.by_head(graph.linear(hidden, f"{layer}.key_proj"))
        content = graph.apply("MatMul", queries, graph.apply("Transpose", keys, perm=(0, 2, 1)))
        forward = self.by_distance(queries, f"{layer}.key_proj", 1.0, "distances")
        backward = self.by_distance(keys, f"{layer}.query_proj", factor, self.reversed_distances)
        scores = graph.apply("Sum", content, forward, graph.apply("Transpose", backward, perm=(0, 2, 1)))
        return scores, self.by_head(graph.linear(hidden, f"{layer}.value_proj"))

    def by_distance(self, tokens: str, projection: str, factor: float, distances: str) -> str:
        graph = self.graph
        projected = self.buckets @ graph.tensor(f"{projection}.weight").T + graph.tensor(f"{projection}.bias")
        table = graph.constant(factor * projected.reshape(-1, self.heads, self.head_size).transpose(1, 2, 0))
        in_use = graph.apply("Slice", table, "first", "last", graph.integers(2))
        return graph.apply("GatherElements", graph.apply("MatMul", tokens, in_use), distances, axis=2)


_ENCODERS = {"bert": _Bert, "roberta": _Roberta, "xlm-roberta": _Roberta, "deberta-v2": _Deberta}
