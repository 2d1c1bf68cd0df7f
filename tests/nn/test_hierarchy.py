import numpy as np
import pytest
import torch
from lassonet.prox import prox

from featscreen.nn.models.hierarchy import apply_hierarchical_prox


@pytest.mark.parametrize("output_size", [1, 3])
@pytest.mark.parametrize("hierarchy", [0.0, 0.5, 10.0])
@pytest.mark.parametrize("shrinkage", [0.0, 0.3, 30.0])
def test_matches_the_lassonet_package(output_size, hierarchy, shrinkage):
    rng = np.random.default_rng(0)
    scales = 10 ** rng.uniform(-3, 1, size=(300, 2)).repeat([output_size, 21], axis=1)
    weights = torch.tensor((scales * rng.normal(size=scales.shape)).T.copy(), dtype=torch.float32)
    # Features with no skip weight, with no hidden weight, and with ties.
    weights[:output_size, 0], weights[output_size:, 1], weights[:, 2] = 0, 0, 0.5
    skip, hidden = weights.double().tensor_split([output_size])
    expected = torch.cat(prox(skip, hidden, lambda_=shrinkage, lambda_bar=0, M=hierarchy))
    apply_hierarchical_prox(weights, output_size, shrinkage, hierarchy)
    torch.testing.assert_close(weights.double(), expected, rtol=1e-4, atol=1e-6)
    assert torch.equal(weights == 0, expected == 0)
