"""Reads a shell command line for the commands that it would run, without running any of it."""

import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, field, replace

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from ..git.command_line import UNKNOWN

LONGEST_LINE_BYTES = 1024 * 1024

_BASH = Language(tree_sitter_bash.language())
_DEEPEST_NESTING = 8
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh"}
_ADD_ARGUMENTS = {"xargs", "find", "parallel"}
_WRAPPERS = _ADD_ARGUMENTS | {
    *("builtin", "command", "doas", "env", "exec", "flock", "ionice", "nice", "nohup", "setsid", "stdbuf", "sudo"),
    *("time", "timeout", "watch", "bundle", "direnv", "npx", "pipenv", "poetry", "uv"),
}
_WRAPPED = _SHELLS | {"git", "workledger", "cd", "eval"}
_ONLY_READ = {
    *("[", "basename", "cat", "cd", "cut", "date", "diff", "dirname", "du", "echo", "false", "file", "grep", "head"),
    *("jq", "ls", "nl", "printf", "pwd", "rg", "sleep", "stat", "tail", "test", "tr", "true", "wc", "which"),
}
_GIT_ONLY_READS = {"blame", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status"}
_OWN_PROCESS = {"subshell", "command_substitution", "process_substitution"}
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    cwd: str
    is_cwd_sure: bool  # false after a `cd` to a folder that is unknown, or not there yet
    variables: dict[str, str]  # those that the line itself sets
    options_end: int | None  # the byte of the line where an option could be added; None inside a quoted script

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0])


@dataclass
class Line:
    commands: list[Command] = field(default_factory=list)  # in the order in which they would run
    written: list[str] = field(default_factory=list)  # absolute paths that it is sure to write


@dataclass
class _Scope:
    cwd: str
    is_cwd_sure: bool = True
    variables: dict[str, str] = field(default_factory=dict)
    earlier_folders: tuple[str, ...] = ()
    nesting: int = 0

    def copy(self) -> "_Scope":
        return replace(self, variables=dict(self.variables))


def read_line(text: str, cwd: str) -> Line:
    """Every branch counts as taken, and every function as called."""
    _read(text, _Scope(cwd), line := Line())
    return line


def only_reads(command: Command) -> bool:
    if command.program == "git":
        is_reading = command.words[1:2] and command.words[1] in _GIT_ONLY_READS
        return bool(is_reading) and not any(word.startswith("--output") for word in command.words)
    return command.program in _ONLY_READ


def with_option(text: str, commands: list[Command], option: list[str]) -> str:
    """`text` with `option` given to each of these commands of it."""
    source = text.encode()
    for end in sorted({it.options_end for it in commands if it.options_end}, reverse=True):
        source = source[:end] + f" {shlex.join(option)}".encode() + source[end:]
    return source.decode()


def _read(text: str, scope: _Scope, line: Line) -> None:
    # With a stack of its own, since a long chain of && is as deep as it is long.
    pending = [(Parser(_BASH).parse(text.replace(UNKNOWN, "${unknown}").encode()).root_node, scope, False)]
    while pending:
        node, scope, is_expanded = pending.pop()
        if node.type == "command" and is_expanded:
            _run(node, scope, line)
            continue
        if node.type == "command":
            pending.append((node, scope, True))
        elif node.type == "variable_assignment" and node.parent and node.parent.type != "command":
            scope.variables.update(_assigned(node, scope))
        elif node.type == "for_statement":
            scope.variables.pop(_text(node.child_by_field_name("variable")), None)
        elif node.type == "file_redirect" and any(it.type in (">", ">>", "&>", "&>>", ">|") for it in node.children):
            _note_written(line, scope, [_value(node.child_by_field_name("destination"), scope)])
        inner = scope.copy() if node.type in _OWN_PROCESS else scope
        pending += [(child, inner, False) for child in reversed(node.named_children)]


def _run(node: Node, scope: _Scope, line: Line) -> None:
    parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument"), *_after_redirects(node)]
    variables = dict(scope.variables)
    for child in node.children:
        variables.update(_assigned(child, scope) if child.type == "variable_assignment" else {})
    words = [word for part in parts for word in _words(part, scope)]
    own = replace(scope, variables=variables)
    if not (words := _unwrapped(words, own)):
        return
    program, nested = os.path.basename(words[0]), replace(own, nesting=own.nesting + 1)
    if program in ("cd", "pushd", "popd"):
        _change_folder(scope, words)
    elif (script := _script(node, words, own)) is not None and own.nesting < _DEEPEST_NESTING:
        _read(script.replace("\\\n", ""), nested, line)
        if program in ("eval", "source", "."):
            scope.cwd, scope.is_cwd_sure, scope.variables = nested.cwd, nested.is_cwd_sure, nested.variables
    elif program == "tee" or (program == "sed" and any(word.startswith(("-i", "--in-place")) for word in words)):
        files = [word for word in words[1:] if not word.startswith("-")]
        _note_written(line, scope, [it for it in files if program == "tee" or os.path.isfile(_path(scope, it))])
    dashes = next((at for at, part in enumerate(parts) if at and _text(part) == "--"), 0)
    end = None if scope.nesting else parts[dashes - 1].end_byte
    line.commands.append(Command(tuple(words), own.cwd, own.is_cwd_sure, variables, end))


def _unwrapped(words: list[str], scope: _Scope) -> list[str]:
    """`git reset` out of `sudo env A=1 timeout 5 git reset`."""
    if not words or os.path.basename(words[0]) not in _WRAPPERS:
        return words
    if not (start := next((at for at, word in enumerate(words) if os.path.basename(word) in _WRAPPED), None)):
        return words
    before, wrapped = words[:start], words[start:]
    for at, word in enumerate(before):
        if match := _ASSIGNMENT.fullmatch(word):
            scope.variables[match[1]] = match[2]
        elif os.path.basename(before[0]) == "env" and (word.startswith("--chdir=") or before[at - 1] == "-C"):
            _change_folder(scope, ["cd", word.removeprefix("--chdir=")])
    if _ADD_ARGUMENTS.isdisjoint(map(os.path.basename, before)):
        return wrapped
    return [*(word.replace("{}", UNKNOWN) for word in wrapped if word not in (";", "+")), UNKNOWN]


def _script(node: Node, words: list[str], scope: _Scope) -> str | None:
    """The shell text that this command runs, if any."""
    program, operands = os.path.basename(words[0]), [word for word in words[1:] if not word.startswith(("-", "+"))]
    if program == "eval":
        return " ".join(words[1:])
    if program in ("source", "."):
        return _script_file(scope, operands[0]) if operands else None
    if program not in _SHELLS:
        return _script_file(scope, words[0], needs_shebang=True) if "/" in words[0] else None
    if flag := next((at for at, word in enumerate(words[:-1]) if re.fullmatch(r"-\w*c\w*", word)), None):
        return next((word for word in words[flag + 1 :] if not word.startswith("-")), None)
    return _script_file(scope, operands[0]) if operands else _input(node, scope)


def _script_file(scope: _Scope, name: str, *, needs_shebang: bool = False) -> str | None:
    with suppress(OSError, ValueError):
        if os.path.isfile(path := _path(scope, name)) and os.path.getsize(path) <= LONGEST_LINE_BYTES:
            with open(path, encoding="utf-8") as file:
                text = file.read()
            return text if not needs_shebang or re.match(r"#!.*\b(ba|da|z|k)?sh\b", text) else None
    return None


def _input(node: Node, scope: _Scope) -> str | None:
    """What a here-string, a here-document or `echo … |` gives to this command."""
    for redirect in _redirects(node):
        if redirect.type == "herestring_redirect":
            return _value(redirect.named_children[-1], scope)
        if redirect.type == "heredoc_redirect":
            return _heredoc(redirect)
    if not node.parent or node.parent.type != "pipeline":
        return None
    if node.parent.parent and node.parent.parent.type == "heredoc_redirect":
        return _heredoc(node.parent.parent)
    if (source := node.prev_named_sibling) and _text(source.child_by_field_name("name")) in ("echo", "printf"):
        said = (_value(it, scope) for it in source.children_by_field_name("argument"))
        return " ".join(word for word in said if word not in ("-e", "-n")).replace("\\n", "\n")
    return None


def _heredoc(redirect: Node) -> str:
    return "".join(_text(child) for child in redirect.children if child.type == "heredoc_body")


def _redirects(node: Node) -> list[Node]:
    """The grammar hangs the last command's redirections on the whole list or pipeline."""
    found = node.children_by_field_name("redirect")
    while node.parent and node.parent.type in ("list", "pipeline", "negated_command") and not node.next_named_sibling:
        node = node.parent
    if node.parent and node.parent.type == "redirected_statement":
        found += node.parent.children_by_field_name("redirect")
    return found


def _after_redirects(node: Node) -> list[Node]:
    """The grammar takes the words after `>file` for more files."""
    return [word for redirect in _redirects(node) for word in redirect.children_by_field_name("destination")[1:]]


def _change_folder(scope: _Scope, words: list[str]) -> None:
    named = next((word for word in words[1:] if word == "-" or not word.startswith("-")), os.path.expanduser("~"))
    if words[0] == "popd" or named == "-":
        *earlier, folder = scope.earlier_folders or (UNKNOWN,)
        scope.earlier_folders = tuple(earlier)
    else:
        folder, scope.earlier_folders = _path(scope, named), (*scope.earlier_folders, scope.cwd)
    if os.path.isdir(folder):
        scope.cwd, scope.is_cwd_sure = folder, scope.is_cwd_sure or os.path.isabs(named)
    else:
        scope.is_cwd_sure = False


def _note_written(line: Line, scope: _Scope, names: list[str]) -> None:
    line.written += [_path(scope, name) for name in names if not name.startswith("/dev/")]


def _path(scope: _Scope, name: str) -> str:
    return os.path.normpath(os.path.join(scope.cwd, name))


def _assigned(node: Node, scope: _Scope) -> dict[str, str]:
    return {_text(node.child_by_field_name("name")): _value(node.child_by_field_name("value"), scope)}


def _words(node: Node, scope: _Scope) -> list[str]:
    node = node.children[0] if node.type == "command_name" and node.children else node
    value = _value(node, scope)
    if node.type == "concatenation" and re.search(r"\{.*(,|\.\.).*\}", value):
        return [UNKNOWN]
    return value.split() if node.type in ("simple_expansion", "expansion") else [value]


def _value(node: Node | None, scope: _Scope) -> str:
    """One word, without its quotes."""
    text = _text(node)
    if node is None or node.type in ("word", "number", "$"):
        return os.path.expanduser(re.sub(r"\\(.)", r"\1", text))
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "ansi_c_string":
        return text[2:-1].encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")
    if node.type == "concatenation":
        return "".join(_value(child, scope) for child in node.children)
    if node.type == "string":
        return _quoted(node, scope)
    if match := re.fullmatch(r"\s*\$(\w+)|\s*\$\{(\w+)\}", text):
        known = {"PWD": scope.cwd, "HOME": os.path.expanduser("~")} | scope.variables
        return known.get(match[1] or match[2], UNKNOWN)
    return UNKNOWN


def _quoted(node: Node, scope: _Scope) -> str:
    """Cut from the source, since the grammar leaves line breaks out of a string's parts."""
    source, pieces, at = node.text or b"", [], 1
    for child in (it for it in node.named_children if it.type != "string_content"):
        start = child.end_byte - len((child.text or b"").lstrip()) - node.start_byte
        pieces += [_unescaped(source[at:start]), _value(child, scope)]
        at = child.end_byte - node.start_byte
    return "".join([*pieces, _unescaped(source[at:-1])])


def _unescaped(quoted: bytes) -> str:
    return re.sub(r'\\([$`"\\])', r"\1", quoted.decode(errors="replace"))


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
