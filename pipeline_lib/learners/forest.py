"""A random forest, with leaves large enough for its probabilities to be divided by."""

from pipeline_lib.features import Training
from pipeline_lib.learners.estimators import fit_estimator
from pipeline_lib.learners.model import Model

TREES = 200
MOST_DRAWN = 50_000  # rows in one tree, which bounds the forest's memory
LEAF_ROWS, CLASS_LEAF_ROWS = 5, 10


def fit_forest(training: Training, classes: int) -> Model:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    forest = (RandomForestClassifier if classes else RandomForestRegressor)(
        TREES,
        min_samples_leaf=CLASS_LEAF_ROWS if classes else LEAF_ROWS,
        max_features=0.5,
        max_samples=min(len(training), MOST_DRAWN),
    )
    return fit_estimator(forest, training, classes)
