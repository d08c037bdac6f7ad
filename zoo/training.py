"""Running a recipe, which is a LightningCLI YAML, into a model folder."""

from dataclasses import replace
from pathlib import Path

from jsonargparse import ArgumentError
from lightning import LightningDataModule
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.cli import LightningCLI
from lightning.pytorch.loggers import CSVLogger

from crackzoo_hub import CONFIG, GRAPH, WEIGHTS
from zoo.errors import UsageError
from zoo.module import ZooModule

RECIPES = Path(__file__).parent / "recipes"
_NEUTRAL = (
    "--data.root=",
    "--data.workers=",
    "--trainer.enable_progress_bar=",
)  # overrides that leave a recipe what it is
RUN = "run"  # the subfolder with the checkpoint, the log and the resolved recipe


def find_recipe(recipe: str) -> Path:
    """A recipe that ships with crackzoo, by its model's name, or a YAML file."""
    shipped = {path.stem: path for path in sorted(RECIPES.glob("*.yaml"))}
    path = shipped.get(recipe) or Path(recipe).expanduser()
    if not path.is_file():
        raise UsageError(f"{recipe} is neither a YAML file nor a recipe of crackzoo's ({', '.join(shipped)}).")
    return path


def _parse(recipe: Path, overrides: list[str], run: Path) -> LightningCLI:
    try:
        return LightningCLI(
            ZooModule,
            LightningDataModule,
            subclass_mode_model=True,
            subclass_mode_data=True,
            args=["--config", str(recipe), *overrides],
            run=False,
            seed_everything_default=0,
            load_from_checkpoint_support=False,
            auto_configure_optimizers=False,
            parser_kwargs={"exit_on_error": False},
            save_config_kwargs={"config_filename": "recipe.yaml", "overwrite": True},
            trainer_defaults={
                "max_epochs": -1,
                "num_sanity_val_steps": 0,
                "enable_model_summary": False,
                "default_root_dir": str(run),
                "logger": {
                    "class_path": f"{CSVLogger.__module__}.CSVLogger",
                    "init_args": {"save_dir": str(run), "name": "logs"},
                },
                "callbacks": [ModelCheckpoint(run, "last", enable_version_counter=False)],
            },
        )
    except (ArgumentError, ValueError) as error:
        raise UsageError(f"{recipe} is not a valid recipe: {error}") from error


def train(recipe: str, out: Path, overrides: list[str], resume: bool = False) -> ZooModule | None:
    """Fit a recipe and save the model to `out`. `overrides` are LightningCLI arguments.

    Returns the model on the process that saved it, and None on the others.
    """
    path, run = find_recipe(recipe), out / RUN
    checkpoint = run / "last.ckpt"
    if out.is_file():
        raise UsageError(f"{out} is a file. Name a folder with -o.")
    if resume and not checkpoint.is_file():
        raise UsageError(f"There is no checkpoint at {checkpoint}. Leave --resume out to start afresh.")
    if not resume and (held := [p for p in (checkpoint, *(out / n for n in (CONFIG, WEIGHTS, GRAPH))) if p.exists()]):
        raise UsageError(f"{out} already holds {held[0].name}. Choose another folder, or go on with --resume.")
    cli = _parse(path, overrides, run)
    if cli.trainer.max_steps < 1 and (cli.trainer.max_epochs or 0) < 1:
        raise UsageError(f"{path} has no length. Set trainer.max_steps.")
    model: ZooModule = cli.model
    cli.trainer.fit(model, datamodule=cli.datamodule, ckpt_path=checkpoint if resume else None, weights_only=True)
    if not cli.trainer.is_global_zero:
        return None
    changed = any(not argument.startswith(_NEUTRAL) for argument in overrides)
    account = {"recipe": recipe if path.parent == RECIPES and not changed else "custom"} | model.config.training
    model.config = replace(model.config, training=account)
    model.save_pretrained(out)
    return model
