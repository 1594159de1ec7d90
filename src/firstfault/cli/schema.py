"""`firstfault schema`"""

import click

from firstfault.cli.output import Output
from firstfault.render.schema import RESULTS, json_schema


@click.command("schema", short_help="Print the JSON Schema of an output.")
@click.argument("kind", type=click.Choice(tuple(RESULTS)), default="report")
@click.option("--format", type=click.Choice(["json"]), default="json", help="A schema is always JSON.")
@click.option("--output", type=click.Path(dir_okay=False), help="Write the schema to this file.")
def command(kind: str, format: str, output: str | None) -> int:
    """Print the JSON Schema of one line of `--format json`.

    `report`, the default, is what show and run write.
    """
    destination = Output(format, output, full=False, explain=False, redact=False)
    destination.check([])
    destination.write_text(json_schema(kind))
    return 0
