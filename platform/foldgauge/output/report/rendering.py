"""Vega-Lite to SVG, and SVG to PDF and PNG, all offline."""

import functools
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

_PNG_DOTS_AN_INCH = 200
_FONT_SETTINGS = "FONTCONFIG_FILE"
_NO_FONTS = Path(__file__).with_name("templates") / "no_fonts.conf"
_UNSEEN_SHAPE = re.compile(r'<path [^>]* opacity="0"/>')
_FILLED_SHAPE = re.compile(r'(<path (?![^>]* (?:stroke|fill-opacity)=")[^>]*) opacity="')


@functools.cache
def _converter() -> ModuleType:
    """Return vl-convert, with its own copy of Liberation Sans ahead of the system's fonts.

    It holds its own in memory, but opens a system font's file anew for each letter, which would
    take half of a report's time. Only on Linux can the order be changed.
    """
    import vl_convert

    if sys.platform == "linux":
        import platformdirs

        os.putenv(_FONT_SETTINGS, _NO_FONTS)  # It looks for fonts once, at its first drawing.
        vl_convert.svg_to_png('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"/>')
        os.unsetenv(_FONT_SETTINGS)
        if _FONT_SETTINGS in os.environ:
            os.putenv(_FONT_SETTINGS, os.environ[_FONT_SETTINGS])
        # These have the letters of other scripts.
        shared = platformdirs.site_data_dir(multipath=True).split(os.pathsep)
        for parent in dict.fromkeys(["/usr/share", *shared, platformdirs.user_data_dir()]):
            vl_convert.register_font_directory(f"{parent}/fonts")
        with suppress(RuntimeError):  # A container's user may have no home.
            vl_convert.register_font_directory(str(Path.home() / ".fonts"))
    return vl_convert


def to_svg(spec: dict[str, Any]) -> str:
    return str(_converter().vegalite_to_svg(spec, allowed_base_urls=[]))


def to_pdf(svg: str) -> bytes:
    return bytes(_converter().svg_to_pdf(_without_layers(svg)))


def to_png(svg: str) -> bytes:
    return bytes(_converter().svg_to_png(_without_layers(svg), ppi=_PNG_DOTS_AN_INCH))


CONVERTERS = {"pdf": to_pdf, "png": to_png}


def _without_layers(svg: str) -> str:
    """Return the same picture. A shape with `opacity` would be drawn on a layer of its own."""
    return _FILLED_SHAPE.sub(r'\1 fill-opacity="', _UNSEEN_SHAPE.sub("", svg))
