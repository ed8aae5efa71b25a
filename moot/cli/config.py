"""`moot config` and `moot init`."""

import json
import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from core.errors import UserError
from core.redaction import MASK, redact
from moot import settings_file
from moot.cli.group import AsJson, app, print_json, print_table
from moot.home import Home

if TYPE_CHECKING:
    from moot.configuration import Configuration, Schema

config = typer.Typer(help="Read and change the settings.", no_args_is_help=True)
app.add_typer(config, name="config")

_PREAMBLE = """\
# Moot's settings. `moot config list` shows them all, and `moot config check` checks this file.
# The environment overrides it: MOOT_MODEL__NAME sets `name` under [model].
"""


@config.command()
def get(key: str, reveal: Annotated[bool, typer.Option("--reveal", help="Show a secret.")] = False) -> None:
    """Print the value in force for section.key, or for a whole section."""
    from moot.app import GENERATED, load_configuration

    if key in _schema().sections:
        print_json({name: _shown(value, reveal=reveal) for name, value in _load().sections[key]})
        return
    section, name = _schema().find(key)
    if (
        generate := reveal and section.section == "http" and name in GENERATED
    ):  # A script may ask before the first start.
        Home.find().create()
    value = _shown(
        getattr(load_configuration(Home.find(), generate_secrets=generate).sections[section.section], name),
        reveal=reveal,
    )
    print(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


@config.command("set", context_settings={"ignore_unknown_options": True})
def set_value(
    key: str, value: Annotated[str, typer.Argument(help="Lists and tables as JSON; - reads standard input.")]
) -> None:
    """Write a setting to the file, keeping its comments."""
    _write(key, sys.stdin.read().strip() if value == "-" else value)
    _note_restart()


@config.command()
def unset(key: str) -> None:
    """Remove a setting from the file, even a wrong one."""
    section, _dot, name = key.partition(".")
    if not settings_file.remove(Home.find().settings, section, name):
        _schema().find(key)
        raise UserError(f"`{key}` is not set in the file.")
    _note_restart()


@config.command("list")
def list_values(as_json: AsJson = False) -> None:
    """Print every setting, and where its value comes from."""
    loaded = _load()
    values = {name: {key: _shown(value) for key, value in section} for name, section in loaded.sections.items()}
    if as_json:
        print_json(values)
        return
    flat = {f"{name}.{key}": value for name, table in values.items() for key, value in table.items()}
    rows = [
        {
            "key": key,
            "value": None if value is None else json.dumps(value, ensure_ascii=False),
            "from": loaded.origins.get(key, "default"),
        }
        for key, value in flat.items()
    ]
    print_table(rows, "key", "from", "value")


@config.command()
def check() -> None:
    """Check the file and the environment."""
    for warning in _load().warnings:
        print(f"Warning: {warning}")
    print("The settings are valid.")


@app.command()
def init(
    model: Annotated[str | None, typer.Option(help="provider/model, or local/<repository or GGUF path>.")] = None,
    base_url: Annotated[str | None, typer.Option(help="The address of your own OpenAI-compatible server.")] = None,
    daily_usd: Annotated[str | None, typer.Option(help="A cap on each day's spending.")] = None,
) -> None:
    """Create the home and its settings. In a terminal, it asks what it needs."""
    from core.files import write_atomically

    home = Home.find()
    home.create()
    answers = {"model.name": model, "model.base_url": base_url, "budget.daily_usd": daily_usd}
    if sys.stdin.isatty() and not any(answers.values()):
        answers = _interview()
    given = {key: value for key, value in answers.items() if value}
    for key, value in given.items():
        _checked(key, value)
    if not home.settings.exists():
        write_atomically(home.settings, _PREAMBLE.encode())
    for key, value in given.items():
        _write(key, value)
    print(f"The settings are in {home.settings}.\nNext: `moot doctor`, then `moot chat` or `moot serve`.")


def _interview() -> dict[str, str | None]:
    from core.models.roster import PICKED_BY_KEY, configured_model, is_embedded
    from core.settings import ModelSettings

    current = configured_model(_load().settings[ModelSettings], os.environ)
    print("Models are named provider/model, for example:", *list(PICKED_BY_KEY.values())[:3], sep="\n  ")
    print("For your own OpenAI-compatible server, use openai/MODEL.")
    name = _ask("model.name", f"Model (Enter keeps {current or 'the small embedded one'})")
    answers = {"model.name": name}
    if name and not is_embedded(name):
        answers["model.base_url"] = _ask("model.base_url", "Its address (Enter for the provider's own)")
        answers["model.api_key"] = _ask("model.api_key", "API key (hidden; Enter to leave it)", hidden=True)
    if name or current:
        answers["budget.daily_usd"] = _ask("budget.daily_usd", "Daily cap in dollars (Enter to leave it)")
    return answers


def _ask(key: str, question: str, *, hidden: bool = False) -> str | None:
    while answer := str(typer.prompt(question, default="", show_default=False, hide_input=hidden)).strip():
        try:
            _checked(key, answer)
        except UserError as error:
            print(error)
        else:
            return answer
    return None


def _checked(key: str, text: str) -> tuple[str, str, object]:
    from moot.configuration import validate

    schema = _schema()
    section, name = schema.find(key)
    return section.section, name, getattr(validate(section, {name: schema.parse(key, text)}), name)


def _write(key: str, text: str) -> None:
    home = Home.find()
    home.create()
    section, name, value = _checked(key, text)
    settings_file.put(home.settings, section, name, _shown(value, reveal=True))
    print(f"{section}.{name} = {json.dumps(_shown(value), ensure_ascii=False)}")
    if os.environ.get(variable := f"MOOT_{section}__{name}".upper()):
        print(f"{variable} is set, and overrides it.", file=sys.stderr)


def _shown(value: object, *, reveal: bool = False) -> object:
    from pydantic import SecretStr

    from core.codec import plain

    if isinstance(value, SecretStr):
        return value.get_secret_value() if reveal else MASK
    return redact(value) if isinstance(value, str) and not reveal else plain(value)


def _note_restart() -> None:
    if Home.find().is_in_use():
        print("Moot is running. Restart it for this to take effect.", file=sys.stderr)


def _schema() -> "Schema":
    from moot import discovery
    from moot.configuration import Schema

    return Schema(discovery.sections())


def _load() -> "Configuration":
    from moot.app import load_configuration

    return load_configuration(Home.find())
