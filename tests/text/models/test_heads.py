import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Lasso
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

from itemcast.text.models.heads import head_of


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        Lasso(0.1),
        RandomForestRegressor(10, random_state=0),
        ExtraTreesRegressor(10, random_state=0),
        GradientBoostingRegressor(n_estimators=10, random_state=0),
        MLPRegressor(max_iter=20, random_state=0),
        SVR(gamma=0.1),
        SVR(gamma=0.1, epsilon=100),
        KNeighborsRegressor(5),
    ],
    ids=repr,
)
def test_the_arrays_predict_as_scikit_learn_does(estimator):
    inputs, new = np.random.default_rng(0).normal(size=(2, 80, 4))
    target = 3 + inputs[:, 0] + inputs[:, 1] ** 2
    head = head_of(estimator.fit(inputs, target), inputs, target)
    np.testing.assert_allclose(head(new), estimator.predict(new), rtol=1e-10)
