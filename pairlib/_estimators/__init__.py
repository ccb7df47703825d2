"""Scikit-learn estimators. Each chooses a loss, a start and a step, and calls a solver."""

from pairlib._estimators.auc import AUCMaximizer
from pairlib._estimators.entropy import ErrorEntropyRegressor
from pairlib._estimators.metric import MetricLearner
from pairlib._estimators.ranker import PairwiseRanker

__all__ = ["AUCMaximizer", "ErrorEntropyRegressor", "MetricLearner", "PairwiseRanker"]
