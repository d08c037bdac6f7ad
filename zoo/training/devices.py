"""The trainer's settings for this machine, and for torchrun or SLURM if one of them started the process."""

import os
from typing import Any

import torch
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.plugins.environments.slurm import SLURMEnvironment
from lightning.fabric.plugins.environments.torchelastic import TorchElasticEnvironment

from zoo.errors import UsageError
from zoo.precision import cpu_prefers_bfloat16


def _precision(accelerator: str) -> str:
    """Mixed precision where the hardware is faster with it."""
    if accelerator == "cuda":
        return "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"
    return "bf16-mixed" if accelerator == "cpu" and cpu_prefers_bfloat16() else "32-true"


def _launched() -> tuple[str, int, int] | None:
    """The launcher that started every process, with their number on each node and the number of nodes."""
    if TorchElasticEnvironment.detect():
        each = int(os.environ["LOCAL_WORLD_SIZE"])
        return "torchrun", each, int(os.environ["WORLD_SIZE"]) // each
    # A batch script that runs us without srun has SLURM_NTASKS too, but no step and only one process.
    if SLURMEnvironment.detect() and int(os.environ["SLURM_NTASKS"]) > 1 and "SLURM_STEP_ID" in os.environ:
        if "SLURM_NTASKS_PER_NODE" not in os.environ:  # Lightning insists on it
            raise UsageError("Give srun or sbatch --ntasks-per-node, one task for each device, in place of --ntasks.")
        nodes = int(os.environ.get("SLURM_NNODES", 1))
        return "srun", int(os.environ["SLURM_NTASKS"]) // nodes, nodes
    return None


def device_settings(accelerator: Any, devices: Any, nodes: int, precision: Any) -> dict[str, Any]:
    """Keywords for `Trainer`, from what a recipe asks. One device is used unless it or a launcher asks for more."""
    if accelerator in ("auto", "gpu") and torch.cuda.is_available():
        accelerator = "cuda"
    elif accelerator == "auto":
        accelerator = "mps" if torch.backends.mps.is_available() else "cpu"
    devices = int(devices) if isinstance(devices, str) and devices.isdigit() else devices
    # Lightning would run one rank of four under a single SLURM task, and resume stray checkpoints after a requeue.
    plugins: list[Any] = [LightningEnvironment()]
    if launched := _launched():
        launcher, each, count = launched
        if (isinstance(devices, int) and devices != each) or nodes not in (1, count):
            raise UsageError(
                f"{launcher} started {each} process(es) on each of {count} node(s), which is not what was asked for. "
                "Start one for each device, or leave --devices and --num-nodes out."
            )
        devices, nodes = each if devices == "auto" else devices, count
        plugins = [SLURMEnvironment(auto_requeue=False) if launcher == "srun" else TorchElasticEnvironment()]
    elif nodes > 1 and not {"MASTER_ADDR", "MASTER_PORT", "NODE_RANK"} <= os.environ.keys():
        raise UsageError("Start several nodes with torchrun or srun, or set MASTER_ADDR, MASTER_PORT and NODE_RANK.")
    devices = 1 if devices == "auto" else devices
    if accelerator == "cuda" and isinstance(devices, int) and devices > torch.cuda.device_count():
        raise UsageError(f"{devices} GPUs were asked for, but this node has {torch.cuda.device_count()}.")
    several = devices != 1 or nodes > 1
    return {
        "accelerator": accelerator,
        "devices": devices,
        "num_nodes": nodes,
        "precision": precision or _precision(accelerator),
        "sync_batchnorm": several and accelerator == "cuda",
        "plugins": plugins,
    }
