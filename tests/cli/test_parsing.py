import json
import random
import shlex

import pytest
from workledger.cli import parsing
from workledger.cli.command import COMMON, REST, argument, command
from workledger.cli.full_parser import parse_arguments
from workledger.cli.main import main
from workledger.cli.parsing import parse
from workledger.cli.plain_parser import plain_arguments
from workledger.cli.registry import COMMANDS, load


@pytest.mark.parametrize(
    "line",
    [
        "--json --as ada gap close G1",
        "--as=ada gap --json close G1",
        "gap --as ada close --json G1",
        "gap close G1 --as ada --json",
    ],
)
def test_common_flags_go_anywhere(line):
    chosen, arguments = parse(line.split())
    assert (chosen.name, arguments.ids, arguments.agent, arguments.json) == ("gap close", ["G1"], "ada", True)


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("--as list status", "agent", "list"),
        ("propose --path a -- --json", "title", "--json"),
        ("propose --path a -- --json", "json", False),
        ("propose --path a -- --help", "title", "--help"),
        ("propose --path a -- --", "title", "--"),
        ("propose '--force is ignored' --path a", "title", "--force is ignored"),
        ("gap report --json -- -x", "title", "-x"),
        ("note P1 -- --", "text", "--"),
        ("note P1 --json -- -x", "text", "-x"),
        ("fail P1 --reason=--", "reason", "--"),
        ("propose T --path=-a --path b", "paths", ["-a", "b"]),
        ("who a --json b -- -c", "paths", ["a", "b", "-c"]),
        ("metrics --json R1", "run", "R1"),
        ("list --state READY", "state", "ready"),
    ],
)
def test_awkward_words_arrive_as_typed(line, name, value):
    assert getattr(parse(shlex.split(line))[1], name) == value


def test_the_plain_parser_gives_what_argparse_does_or_stands_back():
    chance, compared = random.Random(0), 0
    for chosen in (it for name in COMMANDS for it in load(name).values()):
        declared = [*chosen.arguments, *COMMON]
        values = ["P1", "7", "two words", "", "--", "-1", "\udcff"]
        values += [choice for it in declared for choice in it.options.get("choices", ())]
        pieces = [[value] for value in values] + [[it.name] for it in declared if it.is_flag]
        pieces += [[it.name, chance.choice(values)] for it in declared * 2 if it.is_flag]
        lines = [shlex.split(example)[len(chosen.name.split()) :] for example in chosen.examples]
        lines += [
            [word for piece in chance.choices(pieces, k=chance.randint(0, 4)) for word in piece] for _ in range(150)
        ]
        for words in lines:
            if plain := plain_arguments(chosen, words):
                assert vars(plain) == vars(parse_arguments(chosen, words)), (chosen.name, words)
                compared += 1
    assert compared > 1000


def test_a_command_can_have_all_after_the_dashes_untouched(monkeypatch):
    declared = command("exec", argument("words", nargs=REST), examples=[])(lambda call: None)
    monkeypatch.setattr(parsing, "load", lambda name: {"": declared})
    words = ["tool", "--json", "--", "--help", "--as", "\udcff"]
    chosen, arguments = parse(["exec", "--as", "ada", "--", *words])
    assert (chosen, arguments.words, arguments.agent, arguments.json) == (declared, words, "ada", False)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("propse", "did you mean propose?"),
        ("help propse", "did you mean propose?"),
        ("gap", "report, list, close"),
        ("gap lsit", "did you mean list?"),
        ("propose T --pat a", "did you mean --path?"),
        ("list --lim 3", "--lim is not a known flag"),
        ("propose -x --path a", "goes after --"),
        ("propose Fee logic --path a", "'logic' is one argument too many"),
        ("propose --path a", "TITLE"),
        ("propose T --file plan.json", "not both"),
        ("propose T --path a --lease 1h", "--take"),
        ("propose T --path \udcff", "not UTF-8"),
        ("list --limit -1", "--limit"),
        ("list --limit " + "9" * 5000, "--limit"),
        ("list --state nearly", "'nearly'"),
        ("fail P1", "--reason"),
        ("status --as ''", "the name is empty"),
        ("status --as", "--as"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_usage_error_is_one_line_or_one_object(line, cause, capsys):
    assert main(shlex.split(line)) == 2
    text = capsys.readouterr()
    assert text.out == ""
    assert cause in text.err
    assert len(text.err.splitlines()) == 1
    assert len(text.err) < 400

    assert main(["--json", *shlex.split(line)]) == 2
    as_json = capsys.readouterr()
    assert as_json.err == ""
    assert json.loads(as_json.out)["error"]["code"] == "usage"
