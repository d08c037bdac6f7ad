"""Real processes over gloo, started in each of the ways that a cluster starts them."""

import csv
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import lightning
import pytest
import torch
from timm.layers import BatchNormAct2d

import zoo
from conftest import QUIET
from exports import export, scenes
from zoo.segmentation import LabelledDataModule
from zoo.sync_norm import keep_activations
from zoo.training.devices import device_settings

# A network that leaves a trace of every crop that its process trains on, and of every file that it writes.
SPY = """
import os, sys, torch, zoo

def trace(kind, text):
    if torch.distributed.is_initialized():
        file = os.open(f"{kind}-{torch.distributed.get_rank()}.trace", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        os.write(file, f"{text}\\n".encode())
        os.close(file)

class Spy(torch.nn.Sequential):
    def forward(self, images):
        for image in images if self.training else ():
            trace("crops", image.sum().item())
        return super().forward(images)

zoo.register_model("spy")(lambda num_classes: Spy(torch.nn.Conv2d(3, 1, 3, padding=1), torch.nn.BatchNorm2d(1)))
writes = lambda event, a: event == "open" and "out/" in str(a[0]) and a[2] & (os.O_WRONLY | os.O_RDWR)
sys.addaudithook(lambda event, arguments: writes(event, arguments) and trace("writes", arguments[0]))
"""
TRAIN = "-m zoo train --import spy.py --model spy --data photos -o out --steps 6 --batch-size 2 --crop-size 64 "
TRAIN += "--precision 32 --trainer.accelerator=cpu --trainer.callbacks=null"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def launches(launcher):
    """A command's start and environment for each node."""
    port = free_port()
    if launcher == "devices":
        return [([*TRAIN.split(), "--devices", "2"], {})]
    if launcher == "torchrun":
        run = f"-m torch.distributed.run --nnodes 2 --nproc-per-node 1 --master-addr 127.0.0.1 --master-port {port}"
        return [([*run.split(), "--node-rank", str(node), *TRAIN.split()], {}) for node in range(2)]
    job = {"SLURM_NTASKS": "2", "SLURM_NNODES": "2", "SLURM_STEP_ID": "0", "SLURM_JOB_ID": "7", "SLURM_LOCALID": "0"}
    job |= {"SLURM_NODELIST": "127.0.0.1", "SLURM_NTASKS_PER_NODE": "1", "MASTER_PORT": port}
    return [(TRAIN.split(), job | {"SLURM_PROCID": str(node), "SLURM_NODEID": str(node)}) for node in range(2)]


@pytest.mark.parametrize("launcher", ["devices", "torchrun", "srun"])
def test_two_ranks_draw_different_crops_and_score_as_one_process_does(launcher):
    export("masks", Path("photos"), scenes(20))
    Path("spy.py").write_text(SPY)
    nodes = [
        subprocess.Popen([sys.executable, *command], env=os.environ | {"OMP_NUM_THREADS": "1"} | environment)
        for command, environment in launches(launcher)
    ]
    try:
        assert [node.wait(timeout=240) for node in nodes] == [0] * len(nodes)
    finally:
        for node in nodes:
            node.kill()
    assert len({line for rank in "01" for line in Path(f"crops-{rank}.trace").read_text().split()}) == 6 * 2 * 2
    assert [path.name for path in Path().glob("writes-*")] == ["writes-0.trace"]
    assert json.loads(Path("out/config.json").read_text())["model"]["training"]["samples"] == 24

    zoo.register_model("spy")(
        lambda num_classes: torch.nn.Sequential(torch.nn.Conv2d(3, 1, 3, padding=1), torch.nn.BatchNorm2d(1))
    )
    data = LabelledDataModule("photos")
    assert len(data.labelled.samples("val")) == 3  # which two ranks cannot share evenly
    (alone,) = lightning.Trainer(accelerator="cpu", **QUIET).validate(zoo.from_pretrained("out"), data, verbose=False)
    *_, logged = csv.DictReader(Path("out/run/logs/version_0/metrics.csv").read_text().splitlines())
    for metric in ("ods", "ois", "ap", "auc"):
        assert float(logged[f"val/own-photos/{metric}"]) == alone[f"val/own-photos/{metric}"]


def test_one_slurm_task_starts_a_process_for_each_device(monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "1")
    monkeypatch.setenv("SLURM_STEP_ID", "0")
    environment = lightning.Trainer(**device_settings("cpu", 4, 1, "32"), **QUIET).strategy.cluster_environment
    assert (environment.creates_processes_externally, environment.world_size()) == (False, 4)
    monkeypatch.setenv("SLURM_NTASKS", "2")
    with pytest.raises(zoo.UsageError, match="--ntasks-per-node"):
        device_settings("cpu", 2, 1, "32")
    monkeypatch.setenv("SLURM_NTASKS_PER_NODE", "2")
    with pytest.raises(zoo.UsageError, match="srun started 2"):
        device_settings("cpu", 4, 1, "32")


def test_synchronised_batch_norm_keeps_the_activations():
    trainer = lightning.Trainer(accelerator="cpu", devices=2, sync_batchnorm=True, **QUIET)
    keep_activations(trainer)
    network, images = zoo.create_model("cracknet-s").network.eval(), torch.rand(1, 3, 64, 64)
    expected, sync = network(images), trainer.strategy._layer_sync
    synchronised = sync.apply(network).eval()
    assert not any(isinstance(layer, torch.nn.BatchNorm2d) for layer in synchronised.modules())
    assert torch.equal(synchronised(images), expected)
    synchronised.stages[0][1].running_mean += 1
    norm = sync.revert(synchronised).stages[0][1]
    assert (type(norm), norm.running_mean.mean()) == (BatchNormAct2d, 1)
