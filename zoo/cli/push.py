"""`crackzoo push`."""

from typing import Annotated

import typer

from zoo.errors import UsageError


def push(
    model: Annotated[str | None, typer.Argument(help="A model folder or a released name.")] = None,
    repo: Annotated[str | None, typer.Argument(help="The Hub repo, owner/name.")] = None,
    released: Annotated[
        str | None, typer.Option(metavar="OWNER", help="Push every released model, each to OWNER/its-name.")
    ] = None,
    public: Annotated[bool, typer.Option("--public", help="Create a public repo, or push to one.")] = False,
) -> None:
    """Upload a model to the Hugging Face Hub, privately unless asked, with the token of `hf auth login`."""
    from zoo.pretrained import list_pretrained, open_model
    from zoo.publishing import push_model

    if released and not model:
        targets = {name: f"{released}/{name}" for name in list_pretrained()}
    elif model and repo and not released:
        targets = {model: repo}
    else:
        raise UsageError("Call it as `crackzoo push MODEL owner/name`, or `crackzoo push --released OWNER`.")
    for source, target in targets.items():
        typer.echo(push_model(open_model(source), target, private=not public))
