import json

import pytest
from workledger.agents.loop.instructions import INSTRUCTIONS
from workledger.agents.loop.replies import BuilderReply, ProposerReply, ReviewerReply, VerifierReply, read_reply
from workledger.client import BadInput

PROPOSAL = {"title": 'Use {braces} and "quotes"', "paths": ["a"]}
ANSWER = json.dumps({"proposals": [PROPOSAL]})


@pytest.mark.parametrize(
    "output",
    [
        ANSWER,
        f"\ufeff[INFO] starting {{now}}\r\n{ANSWER}\r\nbye",
        f"Here is my plan:\n```json\n{json.dumps({'proposals': [PROPOSAL], 'reasoning': None}, indent=2)}\n```\nEnjoy.",
        f'{{"level": "info"}}\n{{"proposals": []}}\nOn second thought: {ANSWER}\n{{"level": "debug"}}',
        '{"type": "system"}\n' + json.dumps({"type": "result", "result": f"Done.\n```\n{ANSWER}\n```"}),
        json.dumps(PROPOSAL),
        json.dumps([PROPOSAL]),
    ],
)
def test_the_answer_is_found_among_whatever_else_is_printed(output):
    assert read_reply(ProposerReply, output).proposals == [PROPOSAL]


@pytest.mark.parametrize(
    "output",
    ["", "I would start with the tests.", ANSWER[:-2], '{"proposals": 3}', '{"a":' * 5000, '{"x' * 300_000],
    ids=["empty", "prose", "cut off", "wrong type", "deep", "many false starts"],
)
def test_what_is_not_a_whole_answer_is_unreadable(output):
    with pytest.raises(BadInput):
        read_reply(ProposerReply, output)


@pytest.mark.parametrize(
    ("role", "kind"), [("proposer", ProposerReply), ("reviewer", ReviewerReply), ("verifier", VerifierReply)]
)
def test_an_echo_of_the_instructions_is_no_answer(role, kind):
    with pytest.raises(BadInput):
        read_reply(kind, INSTRUCTIONS[role])


def test_a_builder_that_gives_up_in_the_wrong_words_is_not_taken_to_be_done():
    broken = '{"status": "failed", "reasoning": "the tests are red",}'
    assert read_reply(BuilderReply, broken).status == "failed"
    assert read_reply(BuilderReply, json.dumps({"result": broken})).status == "failed"
    assert read_reply(BuilderReply, broken + '\n{"status": "done"}').status == "done"
    with pytest.raises(BadInput, match="status"):
        read_reply(BuilderReply, '{"status": "error", "reasoning": "do not merge"}')


def test_a_builder_need_not_answer_and_its_logs_are_not_taken_for_an_answer():
    for output in ("", "Edited two files.", '{"status": 200}', INSTRUCTIONS["builder"]):
        assert read_reply(BuilderReply, output) == BuilderReply()
    assert read_reply(BuilderReply, '{"status": "failed"} {"status": 200}').status == "failed"


def test_only_the_final_message_of_a_stream_is_read():
    def stream(*events):
        return "\n".join(map(json.dumps, events))

    red_test = {"type": "system", "subtype": "task_notification", "status": "failed", "summary": "pytest"}
    done = {"type": "result", "is_error": False, "result": "Mended the test."}
    gave_up = done | {"result": '{"status": "failed"}'}
    for events in ([red_test, done], [done, red_test], [gave_up, red_test, done]):
        assert read_reply(BuilderReply, stream(*events)) == BuilderReply()
    for events in ([done, gave_up], [done | {"is_error": True}], [done, {"status": "failed"}]):
        assert read_reply(BuilderReply, stream(*events)).status == "failed"
    codex = {"type": "item.completed", "item": {"type": "agent_message", "text": ANSWER}}
    assert read_reply(ProposerReply, stream(codex, {"type": "turn.completed"})).proposals == [PROPOSAL]
