import pytest
from workledger.daemon.workspace.symbols import changed_symbols, parses, symbols_of

PYTHON = b"""LIMIT = 3
class Flask:
    @property
    def name(self):
        def inner(): ...
        return "def quoted(): ..."

    async def url_for(self, endpoint): ...
if LIMIT:
    def helper(): ...
"""


@pytest.mark.parametrize(
    ("path", "text", "functions", "others"),
    [
        ("a.py", PYTHON, "Flask.name Flask.url_for helper", "LIMIT Flask"),
        ("A.PY", b"\xef\xbb\xbf" + PYTHON.replace(b"\n", b"\r\n"), "Flask.name Flask.url_for helper", "LIMIT Flask"),
        (
            "a.go",
            b"package a\ntype P[T any] struct{ n int }\nfunc (p *P[T]) Open() {}\nfunc New() {}\n",
            "P.Open New",
            "P P.n",
        ),
        (
            "a.rs",
            b"struct P;\nimpl<T> Drop for db::P<T> { fn drop(&mut self) {} }\nmod m { fn f() {} }",
            "P.drop m.f",
            "P P m",
        ),
        ("a.ts", b"export const f = (a: number) => a;\nexport class P { n = 1; open(): void {} }", "f P.open", "P P.n"),
        ("a.tsx", b"export default function Page() { return <p>{1}</p> }", "Page", ""),
        ("a.js", b"app.use = function (a) {};\napp.n = 1;\nclass P { static open() {} }", "app.use P.open", "P"),
    ],
)
def test_the_symbols_of_each_language(path, text, functions, others):
    symbols = symbols_of(path, text)
    assert [it.name for it in symbols if it.kind == "function"] == functions.split()
    assert [it.name for it in symbols if it.kind != "function"] == others.split()


def test_an_edit_belongs_to_the_symbols_around_it():
    def changed(old, new):
        return changed_symbols("a.py", PYTHON, PYTHON.replace(old, new))

    assert changed(b"@property", b"@cached_property") == {"Flask", "Flask.name"}
    assert changed(b"inner", b"nested") == {"Flask", "Flask.name"}
    assert changed(b"    @property", b"    @property\n    def new(self): ...\n    @property") == {"Flask", "Flask.new"}
    assert changed(b"LIMIT = 3\n", b"import os\nLIMIT = 3\n") == set()
    assert changed(b"class Flask:", b"class Flask(:") is None


def test_symbols_are_unknown_without_a_grammar_or_a_parse():
    assert (symbols_of("a.rb", b"def f; end"), symbols_of("a.py", b"def f(:")) == (None, None)
    assert [parses("a.rb", b""), parses("a.py", b"def f(:"), parses("a.py", PYTHON)] == [None, False, True]
    assert symbols_of("a.js", b"{" * 5000 + b"}" * 5000) == ()
