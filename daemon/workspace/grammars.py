"""The languages whose symbols are known, and which of tree-sitter's nodes declare one."""

import posixpath
from dataclasses import dataclass, field, replace
from typing import Literal

import tree_sitter_go
import tree_sitter_javascript
import tree_sitter_python
import tree_sitter_rust
import tree_sitter_typescript
from tree_sitter import Language

# An `outline` is an abstract class or a type alias. A `scope` only groups others, as Rust's `impl` does.
Kind = Literal["function", "class", "interface", "outline", "value", "scope"]


@dataclass(frozen=True, eq=False)
class Grammar:
    family: str  # files of one family can use each other's symbols
    language: Language
    declarations: dict[str, Kind]
    wrappers: frozenset[str]  # they add a decorator or a keyword to a declaration, and count as its lines
    groups: frozenset[str]  # declarations inside them belong to the scope around them
    name_fields: dict[str, str] = field(default_factory=dict)  # where that is not `name`


_PYTHON = Grammar(
    "python",
    Language(tree_sitter_python.language()),
    {"function_definition": "function", "class_definition": "class", "assignment": "value"},
    frozenset({"decorated_definition", "expression_statement"}),
    frozenset(
        {"block", "if_statement", "elif_clause", "else_clause", "with_statement"}
        | {"try_statement", "except_clause", "finally_clause"}
    ),
    {"assignment": "left"},
)
_GO = Grammar(
    "go",
    Language(tree_sitter_go.language()),
    {
        **dict.fromkeys(("function_declaration", "method_declaration", "method_elem"), "function"),
        **dict.fromkeys(("type_spec", "type_alias"), "class"),
        **dict.fromkeys(("const_spec", "var_spec", "field_declaration"), "value"),
    },
    frozenset(),
    frozenset(
        {"type_declaration", "const_declaration", "var_declaration", "var_spec_list"}
        | {"interface_type", "struct_type", "field_declaration_list"}
    ),
)
_RUST = Grammar(
    "rust",
    Language(tree_sitter_rust.language()),
    {
        **dict.fromkeys(("function_item", "function_signature_item", "macro_definition"), "function"),
        **dict.fromkeys(("struct_item", "enum_item", "union_item"), "class"),
        **dict.fromkeys(("const_item", "static_item", "type_item", "enum_variant", "field_declaration"), "value"),
        **dict.fromkeys(("impl_item", "mod_item"), "scope"),
        "trait_item": "interface",
    },
    frozenset(),
    frozenset({"declaration_list", "enum_variant_list", "field_declaration_list", "foreign_mod_item"}),
    {"impl_item": "type"},
)
_JAVASCRIPT = Grammar(
    "javascript",
    Language(tree_sitter_javascript.language()),
    {
        **dict.fromkeys(("function_declaration", "generator_function_declaration", "function_signature"), "function"),
        **dict.fromkeys(("method_definition", "method_signature", "abstract_method_signature"), "function"),
        **dict.fromkeys(("variable_declarator", "assignment_expression", "property_signature"), "value"),
        **dict.fromkeys(("field_definition", "public_field_definition"), "value"),
        **dict.fromkeys(("class_declaration", "enum_declaration"), "class"),
        **dict.fromkeys(("abstract_class_declaration", "type_alias_declaration"), "outline"),
        **dict.fromkeys(("internal_module", "module"), "scope"),
        "interface_declaration": "interface",
    },
    frozenset({"export_statement", "ambient_declaration", "expression_statement"}),
    frozenset({"lexical_declaration", "variable_declaration", "class_body", "interface_body", "statement_block"}),
    {"field_definition": "property", "assignment_expression": "left"},
)
_TYPESCRIPT = replace(_JAVASCRIPT, language=Language(tree_sitter_typescript.language_typescript()))

GRAMMARS = {
    ".go": _GO,
    ".rs": _RUST,
    ".tsx": replace(_JAVASCRIPT, language=Language(tree_sitter_typescript.language_tsx())),
    **dict.fromkeys((".py", ".pyi"), _PYTHON),
    **dict.fromkeys((".ts", ".mts", ".cts"), _TYPESCRIPT),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), _JAVASCRIPT),
}


def grammar_of(path: str) -> Grammar | None:
    return GRAMMARS.get(posixpath.splitext(path)[1].lower())
