"""`settings`."""

import click

from memstudio.cli.invocation import Invocation, runs
from memstudio.cli.terminal import columns
from memstudio.core.model.settings import Value, setting_for


@click.command()
@click.argument("key", required=False)
@click.argument("value", required=False)
@click.option("--reset", is_flag=True, help="Return KEY to its default.")
@runs
def settings(invocation: Invocation, key: str | None, value: str | None, reset: bool) -> None:
    """List the settings, show one, or set one.

    alias.type.WORD and alias.verb.WORD give one of your own words its equivalent in the standard.

    \b
    Example:
      memstudio settings alias.type.Service Tool
    """
    if reset and (key is None or value is not None):
        raise click.UsageError("--reset takes a KEY and no VALUE.")
    stored = invocation.workspace.settings
    if key is None:
        values = stored.all()
        rows = ((name, _plain(current), setting_for(name).help) for name, current in values.items())
        invocation.answer(values, columns(rows))
        return
    if reset or value is not None:
        stored.set(key, value)
    current = stored.get(key)
    invocation.answer({key: current}, [_plain(current)])


def _plain(value: Value) -> str:
    return ", ".join(value) if isinstance(value, list) else str(value)


COMMANDS = [settings]
