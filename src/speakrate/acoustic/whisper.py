"""The early layers of Whisper's encoder, on unpadded input of up to 30 s."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.nn import functional

from speakrate.errors import SpeakrateError

_HEAD_WIDTH = 64
_INT8_ENGINES = "x86", "fbgemm"
_INT8_MAX = 127
_OUTLIER_CHANNELS = 64

_Function = Callable[[Tensor], Tensor]
_ReadTensor = Callable[[str], Tensor]


class WhisperLayers:
    """Runs on a CUDA device if there is one, and otherwise on one CPU thread."""

    def __init__(self, path: Path, layers: Sequence[int]) -> None:
        """`path` is a Transformers checkpoint. `layers` are those to output, counted from 1."""
        self._layers = layers
        self._device = select_device()
        try:
            with _limit_torch_threads(), safe_open(path, "pt") as file:

                def read_tensor(name: str) -> Tensor:
                    return file.get_tensor(f"model.encoder.{name}").to(self._device, torch.float32)

                self._first_convolution = _read_parameters(read_tensor, "conv1")
                self._second_convolution = _read_parameters(read_tensor, "conv2")
                self._positions = read_tensor("embed_positions.weight")
                self._blocks = [_Block(read_tensor, f"layers.{i}") for i in range(max(layers))]
        except SafetensorError as error:
            raise SpeakrateError(
                f"{path} is not a Whisper checkpoint with {max(layers)} encoder layers ({error}). "
                "Download it again, or select earlier layers."
            ) from None
        self.band_count: int = self._first_convolution[0].shape[1]

    def __call__(self, log_mel: np.ndarray) -> np.ndarray:
        """`(frames, band_count)` to the normalised layers side by side, at half the frame rate."""
        with _limit_torch_threads(), torch.inference_mode():
            return self._encode(torch.from_numpy(log_mel).to(self._device)).cpu().numpy()

    def _encode(self, log_mel: Tensor) -> Tensor:
        values = functional.conv1d(log_mel.T, *self._first_convolution, padding=1)
        values = functional.conv1d(
            functional.gelu(values), *self._second_convolution, stride=2, padding=1
        )
        values = functional.gelu(values).T.contiguous()
        values += self._positions[: len(values)]
        outputs = []
        for layer, block in enumerate(self._blocks, 1):
            values = block(values)
            if layer in self._layers:
                outputs.append(functional.layer_norm(values, values.shape[1:]))
        return torch.cat(outputs, dim=1)


@contextmanager
def _limit_torch_threads() -> Iterator[None]:
    """Files run in parallel, and a forked worker deadlocks if it uses its parent's OpenMP pool."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(thread_count)


def select_device() -> torch.device:
    """CUDA is unusable in a process that was forked after its parent initialised it."""
    if torch.cuda.is_available():
        try:
            torch.cuda.init()
        except RuntimeError:
            return torch.device("cpu")
        return torch.device("cuda")
    return torch.device("cpu")


class _Block:
    """One pre-norm Transformer layer."""

    def __init__(self, read_tensor: _ReadTensor, prefix: str) -> None:
        def read_parameters(name: str) -> tuple[Tensor, Tensor]:
            return _read_parameters(read_tensor, f"{prefix}.{name}")

        query_weight, query_bias = read_parameters("self_attn.q_proj")
        value_weight, value_bias = read_parameters("self_attn.v_proj")
        key_weight = read_tensor(f"{prefix}.self_attn.k_proj.weight")
        self._attention_norm = read_parameters("self_attn_layer_norm")
        self._attention_input = _make_linear(
            torch.cat([query_weight, key_weight, value_weight]),
            torch.cat([query_bias, torch.zeros_like(query_bias), value_bias]),
        )
        self._attention_output = _make_linear(*read_parameters("self_attn.out_proj"))
        self._feed_forward_norm = read_parameters("final_layer_norm")
        self._feed_forward_input = _make_linear(*read_parameters("fc1"))
        self._feed_forward_output = _make_linear_with_outliers(*read_parameters("fc2"))

    def __call__(self, values: Tensor) -> Tensor:
        frame_count, width = values.shape
        normalised = functional.layer_norm(values, (width,), *self._attention_norm)
        by_head = self._attention_input(normalised).view(1, frame_count, 3, -1, _HEAD_WIDTH)
        attended = functional.scaled_dot_product_attention(*by_head.permute(2, 0, 3, 1, 4))
        values = values + self._attention_output(attended.transpose(1, 2).reshape(-1, width))
        normalised = functional.layer_norm(values, (width,), *self._feed_forward_norm)
        hidden = functional.gelu(self._feed_forward_input(normalised))
        return values + self._feed_forward_output(hidden)


def _read_parameters(read_tensor: _ReadTensor, name: str) -> tuple[Tensor, Tensor]:
    return read_tensor(f"{name}.weight"), read_tensor(f"{name}.bias")


def _supports_int8(device: torch.device) -> bool:
    has_kernel = hasattr(torch.ops.quantized, "linear_dynamic")
    return device.type == "cpu" and has_kernel and torch.backends.quantized.engine in _INT8_ENGINES


def _make_linear(weight: Tensor, bias: Tensor) -> _Function:
    """On an x86 CPU it multiplies in 8-bit integers, which is twice as fast."""
    if not _supports_int8(weight.device):
        return partial(functional.linear, weight=weight, bias=bias)
    scales = weight.abs().amax(dim=1).double().clamp(min=1e-8) / _INT8_MAX
    zero_points = torch.zeros(len(weight), dtype=torch.long)
    with warnings.catch_warnings(action="ignore"):  # PyTorch has deprecated quantised tensors.
        quantised = torch.quantize_per_channel(weight, scales, zero_points, 0, torch.qint8)
        packed = torch.ops.quantized.linear_prepack(quantised, bias)
    return lambda values: torch.ops.quantized.linear_dynamic(values, packed, reduce_range=True)


def _make_linear_with_outliers(weight: Tensor, bias: Tensor) -> _Function:
    """The largest input channels stay in float32, since they would set the quantisation step.

    The function overwrites its input.
    """
    linear = _make_linear(weight, bias)
    if not _supports_int8(weight.device):
        return linear
    by_input = weight.T.contiguous()

    def apply_linear(values: Tensor) -> Tensor:
        channels = values.amax(dim=0).topk(_OUTLIER_CHANNELS).indices
        outliers = values[:, channels]
        return linear(values.index_fill_(1, channels, 0)).addmm_(outliers, by_input[channels])

    return apply_linear
