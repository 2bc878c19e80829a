import learners
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.ensemble import BaggingClassifier
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted


def test_student_estimator_scores(blobs):
    model = learners.Centroids()
    assert isinstance(model, BaseEstimator) and is_classifier(model)
    assert model.fit(*blobs).score(*blobs) == 1


def test_student_estimator_in_cross_val_score(blobs):
    assert cross_val_score(learners.Centroids(), *blobs, cv=2).min() == 1


def test_student_estimator_in_grid_search(blobs):
    search = GridSearchCV(learners.Centroids(), {"shrink": [0.9, 0.0]}, cv=2).fit(*blobs)
    assert search.best_params_ == {"shrink": 0.0} and search.best_score_ == 1


def test_student_estimator_in_pipeline(blobs):
    assert make_pipeline(StandardScaler(), learners.Centroids()).fit(*blobs).score(*blobs) == 1


def test_student_estimator_in_ensemble(blobs):
    assert BaggingClassifier(learners.Centroids(), 2, random_state=0).fit(*blobs).score(*blobs) == 1


def test_student_transformer_in_pipeline(blobs):
    model = Pipeline([("centre", learners.Centre()), ("ridge", Ridge())]).fit(*blobs)
    assert model[-1].intercept_ == pytest.approx(0.5)


def test_student_estimator_is_cloned():
    model = learners.Mean(offset=2.0)
    twin = clone(model)
    assert twin is not model and twin.get_params() == {"offset": 2.0}
    assert type(twin) is type(model)


def test_fit_returns_self(blobs):
    model = learners.Mean()
    assert model.fit(*blobs) is model


def test_not_fitted_error(X):
    with pytest.raises(NotFittedError):
        learners.Mean().predict(X)


def test_student_splitter(blobs):
    assert len(cross_val_score(Ridge(), *blobs, cv=learners.Halves())) == 2


def test_returned_estimator_has_coefficients(blobs):
    assert_allclose(learners.train(*blobs).coef_, Ridge(alpha=2.0).fit(*blobs).coef_)


def test_returned_estimator_is_an_instance():
    assert isinstance(learners.classifier(), LogisticRegression)


def test_returned_estimator_has_the_exact_type():
    assert type(learners.classifier()) == LogisticRegression  # noqa: E721


def test_returned_estimator_is_cross_validated(blobs):
    assert cross_val_score(learners.classifier(), *blobs, cv=2).min() == 1


def test_returned_estimator_is_fitted(blobs):
    model = learners.fitted_tree(*blobs)
    check_is_fitted(model)
    assert model.tree_.node_count == 3


def test_returned_pipeline_has_its_steps():
    model = learners.pipeline()
    assert isinstance(model, Pipeline) and len(model) == 2
    assert isinstance(model.steps[0][1], StandardScaler) and "ridge" in model.named_steps


def test_given_estimator_is_fitted(blobs):
    model = Ridge()
    learners.fit_given(model, *blobs)
    assert hasattr(model, "coef_")


def test_given_estimator_is_cloned(blobs):
    model = Ridge()
    assert learners.fit_copy(model, *blobs).coef_.shape == (2,)
    assert not hasattr(model, "coef_")


def test_given_estimator_is_cross_validated(blobs):
    expected = cross_val_score(LogisticRegression(), *blobs, cv=3)
    assert_allclose(learners.evaluate(LogisticRegression(), *blobs), expected)


def test_given_estimator_is_searched(blobs):
    search = learners.search(Ridge(), *blobs)
    assert search.best_estimator_.alpha == 0.1
    assert search.cv_results_["param_alpha"].tolist() == [0.1, 1e4]


def test_given_estimator_goes_into_a_pipeline(blobs):
    model = Ridge()
    learners.scaled(model).fit(*blobs)
    assert model.intercept_ == pytest.approx(0.5)


def test_spy_sees_no_test_rows(blobs):
    class Spy:
        def fit(self, X, y):
            self.rows = len(X)

        def predict(self, X):
            return np.zeros(len(X))

    spy = Spy()
    learners.holdout(spy, *blobs)
    assert spy.rows == 16


def test_cloned_spy_records_each_fold(blobs):
    sizes = []

    class Spy(Ridge):
        def fit(self, X, y):
            sizes.append(len(X))
            return super().fit(X, y)

    learners.evaluate(Spy(), *blobs)
    assert sizes == [16, 16, 16]


def test_estimator_class_as_factory(blobs):
    models = learners.bag(Ridge, *blobs, 3)
    assert len({id(model) for model in models}) == 3


def test_given_splitter(X):
    assert learners.fold_sizes(KFold(2), X) == [3, 2]


def test_student_kernel_in_svc(blobs):
    ours, theirs = SVC(gamma=0.5).fit(*blobs), SVC(kernel=learners.gaussian).fit(*blobs)
    assert_allclose(theirs.decision_function(blobs[0]), ours.decision_function(blobs[0]), atol=1e-6)


def test_student_metric_as_scorer(blobs):
    scorer = make_scorer(learners.error_rate)
    assert cross_val_score(LogisticRegression(), *blobs, cv=2, scoring=scorer).max() == 0


def test_student_distance_in_neighbours(X):
    distances, _ = NearestNeighbors(n_neighbors=1, metric=learners.manhattan).fit(X).kneighbors()
    assert_allclose(distances, 9)


def test_vectoriser_and_its_matrix():
    counts, vectoriser = learners.vectorise(["to be or not to be"])
    assert counts[0, vectoriser.vocabulary_["be"]] == 2


def test_bunch():
    bunch = learners.dataset()
    assert bunch.data.shape == bunch["data"].shape == (2, 3)


def test_library_warning(blobs):
    with pytest.warns(ConvergenceWarning):
        learners.hasty(*blobs)
