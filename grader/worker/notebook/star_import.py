"""What `from notebook import *` fetches. Both sides of the boundary ask."""

from collections.abc import Iterable
from types import CodeType, FrameType


def names_to_import(names: Iterable[str], importer: FrameType) -> list[str]:
    """Those that `import *` should fetch. One that the file never mentions may cost a training."""
    while importer.f_back and importer.f_code.co_filename.startswith("<frozen importlib"):
        importer = importer.f_back
    if importer.f_code.co_name != "<module>":  # so this is no star import
        return list(names)
    mentioned: set[str] = set()
    codes = [importer.f_code]
    for code in codes:
        mentioned.update(code.co_names, (text for text in code.co_consts if isinstance(text, str)))
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [name for name in names if name in mentioned]
