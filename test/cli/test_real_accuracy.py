"""A small part of the benchmark, with floors a little below its figures."""

import csv

import cv2
import numpy as np

from selfsense_ros import api
from selfsense_ros.experiments.scoring import ALONE, LEFT_OUT, detection_figures
from support.bags import iou


def test_a_real_robot_is_masked_and_tells_a_visitor_from_its_own_work(real):
    g1 = real / "g1"
    results = list(api.BodyMonitor(api.learn(g1 / "train")).run(api.Recording(g1 / "test")))
    with (g1 / "test.csv").open() as file:
        labels = [int(x["visitor"]) if int(x["scored"]) else LEFT_OUT for x in csv.DictReader(file)]
    verdicts = [each.agency for each in results]
    scores, flags = zip(*((each.external_score, each.external) for each in verdicts), strict=True)
    figures = detection_figures(labels, scores, flags)
    assert figures["AUROC"] > 0.97 and figures["found"] > 0.85 and figures["false alarms"] < 0.03
    assert np.mean([x.clear for x, y in zip(verdicts, labels, strict=True) if y == ALONE]) > 0.85

    masks = {each.frame.time_ns: each.self_mask for each in results}
    paths = sorted((g1 / "masks").glob("*.png"))
    truths = np.array([cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths])
    found = np.array([masks[int(path.stem)] for path in paths])
    assert iou((found > 0) & (truths != 128), truths == 255) > 0.83
