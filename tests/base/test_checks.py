import pytest
from scipy import sparse

import pairlib as pl


def test_a_sparse_sample_is_refused_by_its_cause():
    with pytest.raises(ValueError, match="sample cannot be sparse"):
        pl.EmpiricalRisk(pl.losses.ranking(), sparse.eye_array(3))
