"""The directive `commands`: a section for each command, made from its own help."""

import typer.main
from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from evenhand.cli import app as command_line


def prose(text):
    """A paragraph of help, with what stands in backticks as code."""
    parts = enumerate(text.split("`"))
    return nodes.paragraph(
        "", "", *(nodes.literal("", x) if i % 2 else nodes.Text(x) for i, x in parts)
    )


def section(name, command):
    context = typer.Context(command, info_name=name)
    usage = " ".join([name, *command.collect_usage_pieces(context)])
    flags = nodes.definition_list(classes=["flags"])
    for flag, text in filter(None, (one.get_help_record(context) for one in command.params)):
        term = nodes.term("", "", nodes.literal("", flag), nodes.Text(" "))
        flags += nodes.definition_list_item("", term, nodes.definition("", prose(text)))
    return nodes.section(
        "",
        nodes.title("", name),
        *map(prose, command.help.split("\n\n")),
        nodes.literal_block(usage, usage, language="text"),
        flags,
        ids=[nodes.make_id(name)],
    )


class Commands(SphinxDirective):
    def run(self):
        root = typer.main.get_command(command_line)
        named = {f"evenhand {name}": command for name, command in root.commands.items()}
        return [section(name, command) for name, command in {"evenhand": root, **named}.items()]


def setup(app):
    app.add_directive("commands", Commands)
