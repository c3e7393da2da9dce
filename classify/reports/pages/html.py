"""Self-contained HTML pages."""

import base64
import io
from typing import TYPE_CHECKING, Any

from classify import __version__
from classify.plots.figures import style

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def render_page(template_name: str, **values: Any) -> str:
    """A file of `templates/`, filled in. Every value is escaped, and a missing one is an error."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("classify.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template_name).render({"version": __version__} | values)


def inline_figure(figure: "Figure") -> str:
    """A figure as a data URI, for the `src` of an image."""
    picture = io.BytesIO()
    with style():
        figure.savefig(picture, format="png", dpi=150)
    return f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
