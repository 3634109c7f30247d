"""A small Whisper checkpoint with random weights, for tests that need no download."""

import pytest

WIDTH = 128
HIDDEN_WIDTH = 256
BAND_COUNT = 80
LAYER_COUNT = 2


def write_random_checkpoint(directory):
    """Return its tensors, by their names within the encoder."""
    torch = pytest.importorskip("torch")
    safetensors = pytest.importorskip("safetensors.torch")
    pytest.importorskip("huggingface_hub")
    generator = torch.Generator().manual_seed(0)
    shapes = {"conv1": (WIDTH, BAND_COUNT, 3), "conv2": (WIDTH, WIDTH, 3)}
    for index in range(LAYER_COUNT):
        layer = {f"self_attn.{name}_proj": (WIDTH, WIDTH) for name in ("q", "k", "v", "out")}
        layer |= {"fc1": (HIDDEN_WIDTH, WIDTH), "fc2": (WIDTH, HIDDEN_WIDTH)}
        layer |= {"self_attn_layer_norm": (WIDTH,), "final_layer_norm": (WIDTH,)}
        shapes |= {f"layers.{index}.{name}": shape for name, shape in layer.items()}
    tensors = {"embed_positions.weight": torch.randn(1500, WIDTH, generator=generator)}
    for name, shape in shapes.items():
        weight = torch.randn(shape, generator=generator)
        tensors[f"{name}.weight"] = weight / weight[0].numel() ** 0.5
        if not name.endswith("k_proj"):
            tensors[f"{name}.bias"] = 0.1 * torch.randn(shape[0], generator=generator)
    directory.mkdir(exist_ok=True)
    prefixed = {f"model.encoder.{name}": tensor for name, tensor in tensors.items()}
    safetensors.save_file(prefixed, directory / "model.safetensors")
    return tensors
