import csv
import json
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path

import lightning
import numpy as np
import pytest
import torch
import yaml
from huggingface_hub import ModelCard
from sklearn.metrics import f1_score

import zoo
from conftest import QUIET, REPOSITORY
from exports import export, save, scenes
from zoo.data.labels.photo import LabelledPhoto
from zoo.segmentation import LabelledDataModule, SegmentationModule
from zoo.training.fine_tuning import default_steps

BRIEF = ("--crop-size", 64, "--batch-size", 4, "--precision", 32, "--trainer.accelerator=cpu")
MY_NET = ("--import", REPOSITORY / "examples/my_network.py", "--model", "my-net")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return export("coco", tmp_path_factory.mktemp("own") / "bridge", scenes(20))


def split_of(out):
    rows = csv.DictReader(Path(out, "run/split.csv").read_text(encoding="utf-8-sig").splitlines())
    return {Path(row["image"]).stem: row["split"] for row in rows}


def test_fine_tuning_learns_a_new_class_and_reports_honestly(crackzoo):
    made = scenes(20, spalling=True)
    export("labelme", Path("Brücke"), made)
    done = crackzoo("train", "--model", "cracknet-s.general", "--data", "Brücke", "-o", "out", "--steps", 150, *BRIEF)
    assert done.status == 0, done.err
    predictor = zoo.load_predictor("out")
    config = predictor.config
    assert config.classes == ("crack", "spalling")
    assert [each.name for each in config.training_data][-1] == "own-Brücke"

    tested = [scene for scene in made if split_of("out")[scene.name] == "test"]
    results = [predictor.predict(f"Brücke/images/{scene.name}.jpg") for scene in tested]
    (score,) = config.scores
    for channel, name in enumerate(config.classes):
        found = np.concatenate([result.probabilities[channel].ravel() >= config.threshold for result in results])
        independent = f1_score(np.concatenate([scene.mask(name).ravel() for scene in tested]), found)
        assert independent > 0.75
        assert score.metrics[f"f1/{name}"] == pytest.approx(independent, abs=0.02)
    assert f"after   F1 {score.metrics['f1']:.3f}" in done.out
    assert "before  F1" in done.out
    assert ModelCard.load("out/README.md").data.eval_results[0].dataset_type == "own-Brücke"
    assert (
        str(Path.cwd()) not in Path("out/README.md").read_text(encoding="utf-8") + Path("out/config.json").read_text()
    )
    assert Path("out/run/curves.png").stat().st_size > 5000

    # Photos added later are fair to score; those it trained on are not, under any name.
    export("labelme", Path("Brücke"), scenes(22, spalling=True))
    scored = json.loads(crackzoo("evaluate", "out", "--data", "Brücke", "--json", "--no-plots").out)["data"]
    assert (scored["split"], scored["images"]) == ("test", len(tested) + 2)
    scored = json.loads(crackzoo("evaluate", "cracknet-s.general", "--data", "Brücke", "--json", "--no-plots").out)
    assert (scored["data"]["split"], scored["data"]["images"]) == ("all", 22)
    Path("out/run").rename("elsewhere")
    assert "--split-file" in crackzoo("evaluate", "out", "--data", "Brücke").err


def test_an_own_network_trains_reruns_and_reaches_the_leaderboard(photos, crackzoo):
    flags = (*BRIEF, "--steps", 60, "--lr", 0.02)
    assert crackzoo("train", *MY_NET, "--data", photos, "-o", "mine", *flags).status == 0
    recipe = yaml.safe_load(Path("mine/run/recipe.yaml").read_text(encoding="utf-8"))
    assert (recipe["model"]["init_args"]["learning_rate"], recipe["data"]["init_args"]["crop_size"]) == (0.02, 64)
    before = {path: path.read_bytes() for path in Path("mine").rglob("*.*")}
    assert crackzoo("train", *MY_NET, "--data", photos, "-o", "mine").status == 2
    assert crackzoo("train", "mine/run/recipe.yaml", "-o", "again").status == 0
    assert Path("again/model.safetensors").read_bytes() == before[Path("mine/model.safetensors")]
    assert {path: path.read_bytes() for path in Path("mine").rglob("*.*")} == before
    assert crackzoo("leaderboard", "mine/run/results").status == 0
    assert "| mine |" in Path("leaderboard/leaderboard.md").read_text(encoding="utf-8")

    done = crackzoo(
        "train", "--model", "mine", "--data", photos, "-o", "worse", *BRIEF, "--steps", 2, "--lr", 30, "--seed", 5
    )
    assert "no better than the start" in done.out
    assert split_of("worse") == split_of("mine")  # or it would be tested on photos that "mine" trained on


def test_the_best_checkpoint_is_saved_and_not_the_last(photos, crackzoo, monkeypatch):
    def spoil(model):
        if model.global_step > 50:
            model.network[-1].weight.data.neg_()

    monkeypatch.setattr(SegmentationModule, "on_validation_start", spoil)
    flags = ("--steps", 60, "--lr", 0.02, "--trainer.callbacks=null", *BRIEF)
    assert crackzoo("train", *MY_NET, "--data", photos, "-o", "out", *flags).status == 0
    config = zoo.load_predictor("out").config
    assert (config.training["steps"], config.training["best_step"]) == (60, 50)
    assert config.scores[0].metrics["f1"] > 0.7


def test_signals_leave_a_checkpoint_that_resumes_to_the_same_weights(photos, crackzoo, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", str(torch.get_num_threads()))
    train = ("train", *MY_NET, "--data", photos, *BRIEF, "--steps", 160, "--data.steps_per_epoch=20", "-o")
    last = Path("parts/run/last.ckpt")
    for number, ending in enumerate((signal.SIGINT, signal.SIGTERM, signal.SIGKILL)):
        command = [sys.executable, "-m", "zoo", *map(str, train), "parts", *["--resume"] * (number > 0)]
        written = last.exists() and last.stat().st_mtime_ns
        heed_ctrl_c = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, preexec_fn=heed_ctrl_c
        ) as run:
            while run.poll() is None and (last.exists() and last.stat().st_mtime_ns) == written:
                time.sleep(0.02)
            run.send_signal(ending)
            output = run.communicate(timeout=120)[0]
        assert run.returncode == (-ending if ending == signal.SIGKILL else 128 + ending), output
        assert "Traceback" not in output
        assert not Path("parts/config.json").exists()
    assert crackzoo("train", "--data", Path(photos).parent, "-o", "parts", "--resume").status == 2  # another run
    assert crackzoo("train", *MY_NET[:2], "-o", "parts", "--resume").status == 0
    assert crackzoo(*train, "whole").status == 0
    assert Path("parts/model.safetensors").read_bytes() == Path("whole/model.safetensors").read_bytes()


def test_a_full_disk_leaves_the_last_checkpoint_even_in_mid_epoch(photos, crackzoo, monkeypatch):
    train = ("train", *MY_NET, "--data", photos, *BRIEF, "--steps", 45, "-o")
    saves = iter([None, None])

    def run_out(_):
        if next(saves, "full"):
            raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("zoo.training.checkpoints.SECONDS_BETWEEN", 0)
        patch.setattr("os.fsync", run_out)
        done = crackzoo(*train, "parts")
    assert (done.status, "No space left" in done.err, "--resume" in done.err) == (2, True, True)
    assert torch.load("parts/run/last.ckpt")["global_step"] == 20
    assert not list(Path("parts/run").glob(".*"))
    assert crackzoo(*train, "parts", "--resume").status == crackzoo(*train, "whole").status == 0
    assert Path("parts/model.safetensors").read_bytes() == Path("whole/model.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "either a RECIPE, or --data"),
        (("--model", "cracknet-s.general"), "either a RECIPE, or --data"),
        (("--data", "nowhere"), "nowhere does not exist"),
        (("--data", "{}", "--model", "my-nett"), "neither a folder"),
        (("--data", "{}", "--import", "absent.py"), "absent.py does not exist"),
        (("--data", "{}", "--crop-size", "100"), "crop_size must be"),
        (("--data", "{}", "--num-nodes", "2"), "torchrun or srun"),
        (("--resume",), "no run to resume"),
    ],
)
def test_a_wrong_call_is_explained_and_writes_nothing(arguments, cause, photos, crackzoo):
    done = crackzoo("train", "-o", "out", *(each.format(photos) for each in arguments))
    assert (done.status, cause in done.err) == (2, True), done.err
    assert not Path("out").exists()


def test_a_new_head_keeps_the_body_and_what_it_knew_of_cracks(cracked):
    model = zoo.from_pretrained("cracknet-s.general")
    wider = model.with_classes(["hairline crack", "joint"])
    before, (crack, joint) = model.predict(cracked[0]).probabilities[0], wider.predict(cracked[0]).probabilities
    np.testing.assert_allclose(crack, before, atol=1e-5)
    assert joint.mean() < 0.2 < 0.9 < before.max()
    assert wider.config.training_data == model.config.training_data


def test_a_plain_trainer_refuses_other_classes():
    data = LabelledDataModule(export("yolo", Path("two"), scenes(4, spalling=True)))
    with pytest.raises(zoo.DataError, match="with_classes"):
        lightning.Trainer(max_steps=1, **QUIET).fit(zoo.create_model("tiny", classes=("crack", "joint")), data)


def test_a_large_photo_is_decoded_once_for_many_crops(monkeypatch):
    for scene in scenes(4):
        save(Path(f"large/{scene.name}.jpg"), scene.photo.repeat(18, 0).repeat(18, 1))  # 4 megapixels
        save(Path(f"large/{scene.name}_mask.png"), scene.mask().repeat(18, 0).repeat(18, 1))
    crops, reads, read = LabelledDataModule("large", crop_size=64).crops(lanes=2), [], LabelledPhoto.read_classes
    monkeypatch.setattr(LabelledPhoto, "read_classes", lambda sample: reads.append(sample) or read(sample))
    items = [crops[index] for index in range(60)]
    assert len(reads) == 7
    assert len({item["image"].sum().item() for item in items}) == 60
    assert torch.equal(LabelledDataModule("large", crop_size=64).crops(lanes=2)[37]["image"], items[37]["image"])


def test_the_schedule_grows_with_the_data():
    steps = [default_steps(photos, 200_000, trained=True) for photos in (5, 70, 3500)]
    assert 0 < steps[0] < steps[1] < steps[2] < 10 * steps[1]


def test_an_installed_package_registers_its_network_by_an_entry_point():
    save(Path("plugin.py"), "import zoo\nzoo.register_model('plugged')(lambda num_classes: None)")
    save(Path("plugin-1.dist-info/METADATA"), "Name: plugin\nVersion: 1")
    save(Path("plugin-1.dist-info/entry_points.txt"), "[crackzoo.models]\nmine = plugin")
    assert b"'plugged'" in subprocess.check_output([sys.executable, "-c", "import zoo; print(zoo.list_models())"])


def test_the_examples_run(photos, monkeypatch, capsys):
    monkeypatch.setattr("zoo.module.export_onnx", lambda *_: b"")
    for example, *arguments in (("predict.py",), ("fine_tune.py", str(photos), "tuned", "2")):
        monkeypatch.setattr(sys, "argv", [example, *arguments])
        runpy.run_path(str(REPOSITORY / "examples" / example), run_name="__main__")
    assert "mm long" in capsys.readouterr().out
    assert Path("overlay.png").exists()
    assert zoo.from_pretrained("tuned").config.training["steps"] == 2
