"""`--completion`, which prints the script that has a shell complete commands, options and paths."""

import click
from click.shell_completion import get_completion_class


def _print_script(context: click.Context, _: click.Parameter, shell: str | None) -> None:
    if shell is None or context.resilient_parsing:
        return
    completion = get_completion_class(shell)
    assert completion
    click.echo(completion(context.command, {}, "memstudio", "_MEMSTUDIO_COMPLETE").source())
    context.exit()


completion_option = click.option(
    "--completion",
    type=click.Choice(["bash", "zsh", "fish"]),
    is_eager=True,
    expose_value=False,
    callback=_print_script,
    help="Print the script that completes commands in that shell, and exit.",
)
