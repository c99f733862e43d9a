"""Show the file's name above a fence with `title="NAME"`, which MyST would ignore."""

import re

from pygments.lexers.special import TextLexer

TITLED = re.compile(r'^```(\w+) title="(.+)"$', re.MULTILINE)


def add_captions(app, page, source):
    source[0] = TITLED.sub(r"```{code-block} \1\n:caption: \2\n", source[0])


def setup(app):
    app.add_lexer("csv", TextLexer)
    app.connect("source-read", add_captions)
