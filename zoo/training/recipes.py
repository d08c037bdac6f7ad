"""Recipes: LightningCLI YAML files, with a few keys of our own."""

from pathlib import Path
from typing import Any, Literal

import yaml
from jsonargparse import ArgumentError
from lightning import LightningDataModule, Trainer
from lightning.pytorch import loggers
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI

from zoo.errors import UsageError
from zoo.module import ZooModule
from zoo.training.checkpoints import Checkpoints, WholeFiles
from zoo.training.devices import device_settings
from zoo.training.progress import StepBar

RECIPES = Path(__file__).parents[1] / "recipes"
BASES = RECIPES / "bases"  # extended by other recipes, and not complete in themselves

type LoggerName = Literal["csv", "tensorboard", "wandb", "mlflow", "none"]


def find_recipe(recipe: str, folder: Path = Path()) -> Path:
    """A recipe that ships with crackzoo, by its name, or a YAML file relative to `folder`."""
    shipped = {path.stem: path for path in sorted(RECIPES.glob("*.yaml"))}
    path = shipped.get(recipe) or folder / Path(recipe).expanduser()
    if not path.is_file():
        raise UsageError(f"{recipe} is neither a YAML file nor a recipe of crackzoo's ({', '.join(shipped)}).")
    return path


def _layers(path: Path, seen: tuple[Path, ...] = ()) -> list[str]:
    """The recipe's text, after that of the recipes that it extends."""
    try:
        values = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise UsageError(f"{path} is not a valid recipe: {error}") from error
    if not isinstance(values, dict) or path.resolve() in seen:
        raise UsageError(f"{path} is not a valid recipe: it must set model, data and trainer, and not extend itself.")
    base = values.pop("extends", None)
    earlier = _layers(find_recipe(str(base), path.parent), (*seen, path.resolve())) if base else []
    return [*earlier, yaml.safe_dump(values)]


def _logger(name: LoggerName, run: Path) -> loggers.Logger | bool:
    try:
        match name:
            case "csv":
                return loggers.CSVLogger(run, "logs")
            case "tensorboard":
                return loggers.TensorBoardLogger(run, "logs")
            case "wandb":
                return loggers.WandbLogger(run.parent.name, run, project="crackzoo")
            case "mlflow":
                return loggers.MLFlowLogger("crackzoo", run.parent.name, save_dir=str(run / "logs"))
    except ImportError as error:
        raise UsageError(f"The logger {name} is not installed. Run: pip install {name}") from error
    return False


class Recipe(LightningCLI):
    """A parsed recipe, with its `model`, `datamodule`, `trainer` and `checkpoints`.

    What belongs to one run, its folder and its machine, is given to the trainer here and stays out of `config`,
    so that the saved recipe runs anywhere.
    """

    model: ZooModule

    def __init__(self, path: Path, overrides: list[str], run: Path):
        self._run, self.checkpoints = run, Checkpoints(run)
        layers = [f"--config={text}" for text in _layers(path)]
        try:
            super().__init__(
                ZooModule,
                LightningDataModule,
                subclass_mode_model=True,
                subclass_mode_data=True,
                args=[*layers, *overrides],
                run=False,
                seed_everything_default=0,
                save_config_callback=None,
                load_from_checkpoint_support=False,
                auto_configure_optimizers=False,
                parser_kwargs={"exit_on_error": False},
                trainer_defaults={
                    "max_epochs": -1,
                    "num_sanity_val_steps": 0,
                    "enable_model_summary": False,
                    "callbacks": [self.checkpoints],
                },
            )
        except UsageError:
            raise
        except (ArgumentError, ValueError) as error:
            if path.is_relative_to(RECIPES):  # ours are valid, so the fault is in what was typed
                raise UsageError(
                    f"An option is wrong: {error}. See --help; a recipe's value is set as in --data.crop_size=256."
                ) from error
            raise UsageError(
                f"{path} is not a valid recipe{' with those options' * bool(overrides)}: {error}"
            ) from error
        if self.trainer.max_steps < 1 and (self.trainer.max_epochs or 0) < 1:
            raise UsageError(f"{path} has no length. Set trainer.max_steps.")

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument("--start_from", type=str | None, help="A trained model whose weights to start from.")
        parser.add_argument("--logger", type=LoggerName.__value__, default="csv")

    def instantiate_trainer(self, **settings: Any) -> Trainer:
        given = self.config_init.trainer
        settings |= device_settings(given.accelerator, given.devices, given.num_nodes, given.precision)
        own = given.plugins if isinstance(given.plugins, list) else [given.plugins] if given.plugins else []
        settings["plugins"] = [*own, *settings["plugins"], WholeFiles()]
        if given.enable_progress_bar is not False:
            self.trainer_defaults["callbacks"].append(StepBar())
        if given.logger is None:
            settings["logger"] = _logger(self.config.logger, self._run)
        return super().instantiate_trainer(default_root_dir=self._run, **settings)

    def dump(self) -> str:
        """The recipe with every value filled in."""
        text: str = self.parser.dump(self.config)
        return text
