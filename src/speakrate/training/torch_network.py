"""The hybrid model's network in PyTorch, and its conversion to and from the NumPy one."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from speakrate.acoustic.network import Architecture, Layer, Network

_NORM_MOMENTUM = 0.02


class TrainableLayer(nn.Module):
    def __init__(self, inputs: int, outputs: int, dilation: int, is_first: bool) -> None:
        super().__init__()
        self.dilation = dilation
        # The first layer takes the features unnormalised, so that zero padding is silence.
        self.norm = nn.Identity() if is_first else nn.BatchNorm2d(inputs, momentum=_NORM_MOMENTUM)
        self.conv = nn.Conv2d(
            inputs,
            outputs,
            kernel_size=(1, 3 if dilation else 1),
            padding=(0, dilation),
            dilation=max(dilation, 1),
            bias=False,
        )

    def forward(self, values: Tensor) -> Tensor:
        image = values.unsqueeze(1).permute(0, 3, 1, 2)  # Channels last, without a copy.
        image = functional.relu(self.norm(image), inplace=isinstance(self.norm, nn.BatchNorm2d))
        if not self.dilation:  # Faster than a convolution of one tap.
            return image.permute(0, 2, 3, 1).squeeze(1) @ self.conv.weight.flatten(1).T
        return self.conv(image).permute(0, 2, 3, 1).squeeze(1)

    @torch.no_grad()
    def export_layer(self) -> Layer:
        scale = torch.ones(self.conv.in_channels)
        shift = torch.zeros(self.conv.in_channels)
        if isinstance(self.norm, nn.BatchNorm2d):
            scale = self.norm.weight / (self.norm.running_var + self.norm.eps).sqrt()
            shift = self.norm.bias - scale * self.norm.running_mean
        weights = self.conv.weight[:, :, 0].permute(2, 1, 0).flatten(0, 1).contiguous()
        weights = weights.half().float()  # The precision in which they are stored.
        return Layer(scale.cpu().numpy(), shift.cpu().numpy(), weights.cpu().numpy(), self.dilation)

    @torch.no_grad()
    def load_weights(self, layer: Layer, values: Tensor) -> Tensor:
        """Equal `layer` for inputs distributed like `values`, and return its output for them."""
        outputs, inputs, _, taps = self.conv.weight.shape
        weights = torch.tensor(layer.weights).view(taps, inputs, outputs)
        self.conv.weight[:, :, 0] = weights.permute(2, 1, 0)
        if isinstance(self.norm, nn.BatchNorm2d):
            scale = torch.tensor(layer.scale)
            self.norm.running_var, self.norm.running_mean = torch.var_mean(values, (0, 1))
            self.norm.weight[:] = scale * (self.norm.running_var + self.norm.eps).sqrt()
            self.norm.bias[:] = torch.tensor(layer.shift) + scale * self.norm.running_mean
        return self.eval()(values)


class TrainableNetwork(nn.Module):
    def __init__(self, architecture: Architecture, bands: int, outputs: int) -> None:
        super().__init__()
        self.architecture = architecture
        self.layers = nn.ModuleList(
            TrainableLayer(*sizes, is_first=index == 0)
            for index, sizes in enumerate(architecture.list_layer_sizes(bands, outputs))
        )
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, *inputs: Tensor) -> Tensor:
        (features,) = inputs
        return self.architecture.apply_layers(self.layers, features) + self.bias

    def export_network(self) -> Network:
        layers = [layer.export_layer() for layer in self.layers]
        return Network(self.architecture, layers, self.bias.detach().cpu().numpy().copy())

    def load_weights(self, network: Network, features: Tensor) -> None:
        """Invert `export_network`. That folded in the statistics, so `features` must be typical."""
        pairs = zip(self.layers, network.layers, strict=True)
        loaders = [partial(target.load_weights, source) for target, source in pairs]
        self.architecture.apply_layers(loaders, features)
        self.bias.data = torch.tensor(network.bias)
        self.train()
