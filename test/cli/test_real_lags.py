import pytest

from selfsense_ros import api


@pytest.mark.parametrize(("robot", "lag_s"), [("g1", 0.1), ("franka", 0.0)])
def test_real_robots_teach_a_model_whose_lag_survives_visitors(real, robot, lag_s):
    model = api.learn(real / robot / "train", settings=api.BodyLearningSettings(method="paper"))
    assert model.lag_s == pytest.approx(lag_s, abs=0.03)
    results = api.BodyMonitor(model).run(api.Recording(real / robot / "test"))
    predictions = [result.prediction for result in results]
    assert {prediction.lag_s for prediction in predictions} == {model.lag_s}
    assert sum(prediction.known for prediction in predictions) > 0.97 * len(predictions)
