"""Networks run by ONNX Runtime, whose products are twice as quick as NumPy's on some processors."""

from collections.abc import Callable, Mapping

import numpy as np
import onnx
import onnx.parser
import onnxruntime

from foldgauge.network import Network


def session(
    graph: str, arrays: Mapping[str, np.ndarray], *, unsigned: bool = False
) -> onnxruntime.InferenceSession:
    """Compile a graph in ONNX's text form, with its constants, to run on the calling thread."""
    header = '<ir_version: 11, opset_import: ["": 23, "com.microsoft": 1]>'
    model = onnx.parser.parse_model(header + graph)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(a, n) for n, a in arrays.items())
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    # Unsigned weights give the same sums without overflow, at half the speed.
    options.add_session_config_entry("session.x64quantprecision", str(int(unsigned)))
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def classifier(network: Network) -> Callable[[np.ndarray], np.ndarray]:
    """Return ``softmax(network(rows))`` as a function of rows in single precision."""
    # The floor keeps out denormal numbers, which would slow every later product.
    arrays, steps = {"floor": np.array(1e-26, np.float32)}, []
    for depth, layer in enumerate(network.layers):
        arrays[f"w{depth}"], arrays[f"b{depth}"] = layer[:-1].astype("f4"), layer[-1].astype("f4")
        after = "Relu" if depth + 1 < len(network.layers) else "Softmax"
        steps.append(
            f"y{depth} = Gemm(x{depth}, w{depth}, b{depth}) x{depth + 1} = {after}(y{depth})"
        )
    body = " ".join([*steps, f"shares = Max(x{len(steps)}, floor)"])
    compiled = session(f"classify (float[n, k] x0) => (float[n, c] shares) {{ {body} }}", arrays)
    return lambda rows: compiled.run(None, {"x0": rows})[0]
