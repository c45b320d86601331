"""Decide whether a file declares an interface of a given name, and how plainly."""

import re
import unicodedata
from dataclasses import dataclass
from enum import IntEnum
from pathlib import PurePosixPath

from .grammars import GRAMMARS
from .symbols import has_code, readable_symbols


class Evidence(IntEnum):
    """Weakest first."""

    NONE = 0
    FILE_NAME = 1  # a source file that is named after it
    IMPLEMENTATION = 2  # a class, contract or struct
    OUTLINE = 3  # an abstract class, a type alias, a message, or a file named as interfaces are
    INTERFACE = 4  # an interface, trait, protocol, service or API description


@dataclass(frozen=True)
class _Language:
    """One that has no grammar here."""

    noise: str  # comments and strings
    declarations: dict[Evidence, str]  # each has one group: the name


_BY_KIND = {"interface": Evidence.INTERFACE, "outline": Evidence.OUTLINE, "class": Evidence.IMPLEMENTATION}
_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_LONG_STRING = r'"""(?:\\.|[^\\])*?"""' + r"|'''(?:\\.|[^\\])*?'''"
_START = r"(?:^|[;{}])[ \t]*(?:(?!import\b)[@\w]+[ \t]+){0,6}"

_SOLIDITY = _Language(
    f"{_COMMENT}|{_STRING}",
    {
        Evidence.INTERFACE: r"\binterface\s+(\w+)",
        Evidence.OUTLINE: r"\babstract\s+contract\s+(\w+)",
        Evidence.IMPLEMENTATION: r"\b(?:contract|library)\s+(\w+)",
    },
)
_JAVA_LIKE = _Language(
    f"{_COMMENT}|{_LONG_STRING}|{_STRING}",
    {
        Evidence.INTERFACE: _START + r"(?:interface|protocol|trait)\s+(\w+)",
        Evidence.OUTLINE: _START + r"abstract\s+class\s+(\w+)",
        Evidence.IMPLEMENTATION: _START + r"(?:class|struct|record)\s+(\w+)",
    },
)
_SCHEMA = _Language(
    rf"{_COMMENT}|#[^\n]*|{_LONG_STRING}|{_STRING}",
    {
        Evidence.INTERFACE: _START + r"(?:service|interface)\s+(\w+)",
        Evidence.OUTLINE: _START + r"(?:message|type|struct)\s+(\w+)",
    },
)
_LANGUAGES = {
    ".sol": _SOLIDITY,
    **dict.fromkeys((".java", ".kt", ".cs", ".swift", ".scala", ".php", ".dart", ".h", ".hpp"), _JAVA_LIKE),
    **dict.fromkeys((".proto", ".graphql", ".thrift"), _SCHEMA),
}
_DATA_SUFFIXES = (".yaml", ".yml", ".json")
SUFFIXES = (*GRAMMARS, *_LANGUAGES, *_DATA_SUFFIXES)

_API_MARK = re.compile(r"""(?:^|[{,])\s*["']?(?:openapi|swagger|asyncapi)["']?\s*:\s*["']?\d""", re.MULTILINE)
_API_TITLE = re.compile(r"""\binfo["']?\s*:.*?\btitle["']?\s*:\s*["']?([^"'\r\n]+)""", re.DOTALL)
_API_WORDS = re.compile(r"\b(?:openapi|swagger|asyncapi|api)\b", re.IGNORECASE)


def fold(name: str) -> str:
    return re.sub(r"[-_\s]", "", unicodedata.normalize("NFC", name).casefold())


def spellings(name: str) -> set[str]:
    """`IMandateAccount` is also `mandateaccount`; `Invoice` is never `nvoice`."""
    return {fold(name), fold(re.sub(r"^(?:I(?=[A-Z])|[Ii][-_ ])", "", name.strip()))} - {""}


def weigh(path: str, content: bytes, wanted: set[str]) -> Evidence:
    """How plainly a file with one of SUFFIXES declares the interface whose `spellings` are `wanted`."""
    file = PurePosixPath(path)
    stem = file.name.partition(".")[0]
    suffix = file.suffix.lower()
    text = content.decode("utf-8-sig", errors="replace")
    if suffix in _DATA_SUFFIXES:
        return Evidence.INTERFACE if _describes_api(file, stem, text, wanted) else Evidence.NONE

    language = _LANGUAGES.get(suffix)
    named = bool(wanted & spellings(stem))
    searchable = text.casefold().replace("_", "")  # a quick look first: most files never mention the name
    if not named and not any(spelling in searchable for spelling in wanted):
        return Evidence.NONE
    if language:
        code = re.sub(language.noise, " ", text, flags=re.DOTALL)
        patterns = language.declarations.items()
        declared = [(it, name) for it, pattern in patterns for name in re.findall(pattern, code, re.MULTILINE)]
    else:
        declared = [(_BY_KIND[it.kind], it.bare_name) for it in readable_symbols(path, content) if it.kind in _BY_KIND]
        code = text if named and has_code(path, content) else ""
    found = [evidence for evidence, name in declared if wanted & spellings(name)]
    if named and code.strip() and not re.search(r"\.(?:t|s|test|spec)\.", file.name):
        as_interface = language is _SCHEMA or len(spellings(stem)) > 1 or file.name.endswith((".d.ts", ".pyi"))
        found.append(Evidence.OUTLINE if as_interface else Evidence.FILE_NAME)
    return max(found, default=Evidence.NONE)


def _describes_api(file: PurePosixPath, stem: str, text: str, wanted: set[str]) -> bool:
    if not any(word in text for word in ("openapi", "swagger", "asyncapi")) or not _API_MARK.search(text):
        return False
    names = [stem, re.sub(r"[._]", " ", file.stem), *_API_TITLE.findall(text)[:1]]
    if not fold(_API_WORDS.sub("", stem)):
        names.append(file.parent.name)
    return any(wanted & (spellings(name) | spellings(_API_WORDS.sub("", name))) for name in names)
