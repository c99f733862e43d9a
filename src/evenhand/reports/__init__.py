"""Figures and the HTML page.

`plot` picks one of the `views` for a result. A view builds its drawings from the panels in
`figures`, and `page` puts a whole view in one HTML file. `paper` redraws the paper's figures.

All but `plot` load Matplotlib or Jinja2, so import them only inside the call that needs them.
"""
