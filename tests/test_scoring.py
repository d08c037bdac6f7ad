import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from zoo.evaluation import scoring
from zoo.segmentation import CrackScores


def images(seed, levels=255):
    """Three images of different sizes, the last without cracks."""
    rng, made = np.random.default_rng(seed), []
    for shape, share in (((14, 17), 0.2), ((9, 20), 0.05), ((11, 11), 0)):
        truth = rng.random(shape) < share
        truth[0, 0] = share > 0
        probability = np.clip(rng.normal(0.25 + 0.35 * truth, 0.2), 0, 1)
        made.append(((np.round(probability * levels) / levels).astype(np.float32), truth))
    return made


def score(pairs, threshold=0.5):
    return scoring.scores(sum(scoring.count(p >= threshold, p, t) for p, t in pairs))


def best_f1(probability, truth):
    precision, recall, _ = metrics.precision_recall_curve(truth.ravel(), probability.ravel())
    return (2 * precision * recall / np.maximum(precision + recall, 1e-12)).max()


@given(seed=st.integers(0, 10**6), threshold=st.floats(0.2, 0.7))
def test_against_scikit_learn(seed, threshold):
    pairs = images(seed)
    probability, truth = (np.concatenate([pair[i].ravel() for pair in pairs]) for i in (0, 1))
    mask = probability >= threshold
    expected = {
        "precision": metrics.precision_score(truth, mask),
        "recall": metrics.recall_score(truth, mask),
        "f1": metrics.f1_score(truth, mask),
        "iou": metrics.jaccard_score(truth, mask),
        "miou": metrics.jaccard_score(truth, mask, average="macro"),
        "accuracy": metrics.accuracy_score(truth, mask),
        "mean_pixel_accuracy": metrics.balanced_accuracy_score(truth, mask),
        "ap": metrics.average_precision_score(truth, probability),
        "auc": metrics.roc_auc_score(truth, probability),
        "ods": best_f1(probability, truth),
        "ois": np.mean([best_f1(*pair) for pair in pairs[:2]]),
    }
    scores = score(pairs, threshold)
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_binning_barely_moves_the_scores_of_a_confident_model():
    rng = np.random.default_rng(0)
    truth = rng.random((300, 300)) < 0.03
    probability = torch.sigmoid(torch.tensor(rng.normal(-10 + 9 * truth, 3))).float().numpy()
    scores = score([(probability, truth)])
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(truth.ravel(), probability.ravel()), abs=1e-4)
    assert scores["ap"] == pytest.approx(metrics.average_precision_score(truth.ravel(), probability.ravel()), abs=1e-3)


@given(seed=st.integers(0, 10**6))
def test_tolerance_against_brute_force(seed):
    right = predicted = found = true = 0
    for probability, truth in (pairs := images(seed)):
        ours, theirs = np.argwhere(probability >= 0.6), np.argwhere(truth)
        near = np.linalg.norm(ours[:, None] - theirs[None], axis=2) <= 2
        right, found = right + near.any(axis=1).sum(), found + near.any(axis=0).sum()
        predicted, true = predicted + len(ours), true + len(theirs)
    precision, recall, scores = right / predicted, found / true, score(pairs, 0.6)
    assert (scores["precision_2px"], scores["recall_2px"]) == pytest.approx((precision, recall))
    assert scores["f1_2px"] == pytest.approx(2 * precision * recall / (precision + recall))


@pytest.mark.parametrize(("shift", "f1"), [((0, 2), 1), ((1, 1), 1), ((1, 2), 0), ((2, 2), 0), ((3, 0), 0)])
def test_the_tolerance_is_a_disc(shift, f1):
    truth = np.zeros((9, 9), bool)
    truth[4, 4] = True
    assert score([(np.roll(truth, shift, (0, 1)).astype(np.float32), truth)])["f1_2px"] == f1


def test_images_without_cracks():
    nothing, alarm = np.zeros((5, 5), np.float32), np.eye(5, dtype=np.float32)
    defined = {k: v for k, v in score([(nothing, nothing > 0)]).items() if v is not None}
    assert defined == {"accuracy": 1, "miou": 1, "mean_pixel_accuracy": 1}
    scores = score([(alarm, nothing > 0)])
    assert (scores["precision"], scores["f1"], scores["f1_2px"], scores["recall"], scores["ods"]) == (
        0,
        0,
        0,
        None,
        None,
    )


def test_the_torchmetric_gives_the_same_scores_however_it_is_batched():
    pairs = [images(seed)[0] for seed in range(4)]
    probabilities, truths = (torch.tensor(np.stack(each))[:, None] for each in zip(*pairs, strict=True))
    whole, first, second = CrackScores(0.4), CrackScores(0.4), CrackScores(0.4)
    whole.update(probabilities, truths)
    first.update(probabilities[:1], truths[:1])
    second(probabilities[1:], truths[1:])
    first.merge_state(second)
    for metric in (whole, first):
        assert {name: value.item() for name, value in metric.compute().items()} == score(pairs, 0.4)


def test_the_torchmetric_refuses_logits():
    with pytest.raises(ValueError, match="sigmoid"):
        CrackScores().update(torch.full((4, 4), -3.0), torch.zeros(4, 4))


def test_the_best_threshold_separates_the_classes():
    truth = np.eye(8, dtype=bool)
    tally = scoring.count(truth, np.where(truth, 0.305, 0.195).astype(np.float32), truth)
    blank = scoring.count(truth, np.zeros((8, 8), np.float32), truth & False)
    assert scoring.best_threshold([tally, blank]) == (0.25, 0.5)
    assert scoring.best_threshold([blank]) == (None, 0)


@given(seed=st.integers(0, 10**6))
def test_the_stored_curve_lies_on_scikit_learns(seed):
    probability, truth = images(seed)[0]
    precision, recall, _ = metrics.precision_recall_curve(truth.ravel(), probability.ravel().astype(float))
    expected = [precision[recall >= level / 100 - 1e-9][-1] for level in range(1, 101)]
    assert scoring.precision_by_recall(scoring.count(truth, probability, truth)) == pytest.approx(expected, abs=1e-4)
