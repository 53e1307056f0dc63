import torch
from torch import nn

from srbench.training.soap import Soap
from srbench.training.steps import set_rate
from srbench_common import conv


def test_soap_beats_adam_on_a_badly_conditioned_problem():
    torch.manual_seed(0)
    inputs = torch.randn(8, 4, 12, 12).cumsum(2).cumsum(3)
    target = conv(4, 4, bias=False)(inputs).detach()
    errors = {}
    for kind in (Soap, torch.optim.Adam):
        torch.manual_seed(1)
        layer = conv(4, 4, bias=False)
        optimizer = Soap(layer.parameters()) if kind is Soap else kind(layer.parameters(), torch.zeros(()))
        for step in range(200):
            set_rate(optimizer, 0.02 * (1 - step / 200))
            optimizer.zero_grad()
            errors[kind] = nn.functional.mse_loss(layer(inputs), target)
            errors[kind].backward()
            optimizer.step()
            if kind is Soap:
                optimizer.refresh_bases(step)
    assert errors[Soap] < errors[torch.optim.Adam] / 2
