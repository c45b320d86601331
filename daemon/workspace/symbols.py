"""The functions, classes and values that a source file declares, and the names that it uses, from tree-sitter."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from tree_sitter import Node, Parser

from ...protocol import limits
from .grammars import Grammar, Kind, grammar_of

_DEEPEST = 40
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")
_OPTIONAL = ("optional_parameter", "assignment_pattern", "variadic_parameter_declaration", "positional_separator")
_LEADS = ("attribute_item", "decorator")  # in these grammars they stand before their declaration, not in it
_PYTHON_INTERFACE = re.compile(r"\b(?:Protocol|ABC|ABCMeta|Interface)\b")
_NAME = re.compile(r"[\w$#]+(?:\.[\w$]+)*")


@dataclass(frozen=True)
class Parameter:
    """As far as a caller depends on it: its name in Python, else its type."""

    shape: str
    is_optional: bool


@dataclass(frozen=True)
class Symbol:
    """Lines count from 0. The `header` is the lines that name it and its parameters."""

    name: str  # with those around it, as in `Flask.url_for`
    kind: Kind
    lines: range
    header: range
    parameters: tuple[Parameter, ...] = ()
    result: str = ""

    @property
    def bare_name(self) -> str:
        return self.name.rpartition(".")[2]


def symbols_of(path: str, content: bytes | None) -> tuple[Symbol, ...] | None:
    """Outer ones before those inside them. None without a grammar, and for a file that does not parse."""
    grammar = grammar_of(path)
    if not grammar or len(content or b"") > limits.MERGED_BYTES:
        return None
    symbols, has_error = _read(content or b"", grammar)
    return None if has_error else symbols


def parses(path: str, content: bytes) -> bool | None:
    """None without a grammar."""
    return not _read(content, grammar)[1] if (grammar := grammar_of(path)) else None


def readable_symbols(path: str, content: bytes) -> tuple[Symbol, ...]:
    """Those in the parts of the file that parse."""
    return _read(content, grammar)[0] if (grammar := grammar_of(path)) else ()


def has_code(path: str, content: bytes) -> bool:
    """Whether there is more in it than comments."""
    grammar = grammar_of(path)
    return grammar is not None and any(not node.type.endswith("comment") for node in _parse(content, grammar).children)


def changed_symbols(path: str, before: bytes | None, after: bytes | None) -> set[str] | None:
    """The names of those that were added, removed or edited. None where either text's symbols are unknown."""
    old, new = (_sources(path, content) for content in (before, after))
    return None if old is None or new is None else {name for name in old | new if old.get(name) != new.get(name)}


def _sources(path: str, content: bytes | None) -> dict[str, list[bytes]] | None:
    if (symbols := symbols_of(path, content)) is None:
        return None
    lines = (content or b"").replace(b"\r\n", b"\n").split(b"\n")
    sources: dict[str, list[bytes]] = {}
    for symbol in symbols:  # a name can stand more than once, as overloads do
        sources.setdefault(symbol.name, []).extend(lines[symbol.lines.start : symbol.lines.stop])
    return sources


def uses_among(path: str, content: bytes, spans: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Those of the byte `spans` at which a name is used in code, and not in a comment or a string."""
    if grammar := grammar_of(path):
        root = _parse(content, grammar)
        for span in spans:
            node = root.descendant_for_byte_range(*span)
            if node and node.type.endswith("identifier") and not _is_a_label(node):
                yield span


def _is_a_label(node: Node) -> bool:
    """The name of a keyword argument or of a declaration refers to nothing."""
    parent = node.parent
    is_named = parent and parent.type.endswith(("keyword_argument", "_definition", "_declaration", "_item"))
    return bool(parent and is_named and parent.child_by_field_name("name") == node)


def _parse(content: bytes, grammar: Grammar) -> Node:
    return Parser(grammar.language).parse(content).root_node


@lru_cache(maxsize=256)
def _read(content: bytes, grammar: Grammar) -> tuple[tuple[Symbol, ...], bool]:
    root = _parse(content, grammar)
    return tuple(_declared_in(root, grammar, "", 0)), root.has_error


def _declared_in(
    parent: Node, grammar: Grammar, scope: str, depth: int, first_line: int | None = None
) -> Iterator[Symbol]:
    """What a function declares inside itself is part of that function."""
    for node in parent.named_children if depth < _DEEPEST else []:
        type = node.type
        if first_line is None:
            first_line = node.start_point.row
        if type in _LEADS:
            continue
        if type in grammar.wrappers:
            yield from _declared_in(node, grammar, scope, depth + 1, first_line)
        elif type in grammar.groups or type == "ERROR":
            yield from _declared_in(node, grammar, scope, depth + 1)
        elif type in grammar.declarations and (symbol := _symbol(node, grammar, scope, first_line)):
            yield symbol
            if symbol.kind not in ("function", "value"):
                yield from _declared_in(node, grammar, f"{symbol.name}.", depth + 1)
        first_line = None


def _symbol(node: Node, grammar: Grammar, scope: str, first_line: int) -> Symbol | None:
    name = node.child_by_field_name(grammar.name_fields.get(node.type, "name"))
    if not name or not _NAME.fullmatch(spelled := _type_name(name) if node.type == "impl_item" else _text(name)):
        return None  # such as `a, b = pair`
    kind, function = _kind(node, grammar), node
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    if kind == "value" and value and value.type in _FUNCTION_VALUES:
        kind, function = "function", value
    elif "." in spelled:
        return None  # it sets an attribute of something else
    if receiver := node.child_by_field_name("receiver"):
        scope = f"{_type_name(receiver)}."
    parameters = function.child_by_field_name("parameters") if kind == "function" else None
    result = function.child_by_field_name("result") or function.child_by_field_name("return_type")
    last_line = node.end_point.row - (node.end_point.column == 0)
    return Symbol(
        scope + spelled,
        kind,
        range(first_line, last_line + 1),
        range(name.start_point.row, (parameters or name).end_point.row + 1),
        tuple(_parameter(it, grammar) for it in parameters.named_children if not it.is_extra) if parameters else (),
        "".join(_text(result).split()) if result and grammar.family != "python" else "",
    )


def _parameter(node: Node, grammar: Grammar) -> Parameter:
    text = _text(node)
    is_optional = node.type in _OPTIONAL or text.startswith(("*", "...")) or bool(node.child_by_field_name("value"))
    if grammar.family == "python":
        return Parameter(re.split(r"[\s:=]", text, maxsplit=1)[0], is_optional)
    type = node.child_by_field_name("type")
    count = len(node.children_by_field_name("name")) or 1  # Go's `a, b int`
    return Parameter("".join(_text(type).split()) * count if type else "", is_optional)


def _kind(node: Node, grammar: Grammar) -> Kind:
    if (bases := node.child_by_field_name("superclasses")) and _PYTHON_INTERFACE.search(_text(bases)):
        return "interface"
    if node.type in ("type_spec", "type_alias") and node.named_children[-1].type == "interface_type":
        return "interface"
    return grammar.declarations[node.type]


def _type_name(node: Node) -> str:
    """`Pool` of Go's `(p *Pool[T])` and of Rust's `db::Pool<T>`."""
    while node.named_children:
        node = node.child_by_field_name("type") or node.child_by_field_name("name") or node.named_children[0]
    return _text(node)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
