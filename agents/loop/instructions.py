"""What each role is told. The shapes hold `...`, so an agent that echoes its request has not answered it."""

_CLAIMS = """\
Work is claimed in a shared ledger before it is built. A proposal claims paths (files or folders, from the \
repository's root) and deliverables (`interface:Name`, `work:name`). """

INSTRUCTIONS = {
    "proposer": _CLAIMS
    + """\
You propose the work that meets `run.key_results`. Change no file.
- Propose only for what `unclaimed` lists: name a key result in "key_results", or a gap in "fixes".
- Do not repeat what `live`, `finished` or `withdrawn` holds. \
Claim every file that the work will change, tests too, and no more.
- If you must overlap a live proposal's paths, put its id in "beside" when your work is different and changes other \
lines: both are then built at once. Put it in "after" when you build on it, and in "before" when it waits for your \
fix. These also take a title from this answer.
- Set "share": true for a sweep or a file that many must edit, and "exclusive": true for a rewrite that nobody may go \
beside.
- Work that others build on provides an interface: they list it in "needs", and start as soon as it is published. \
Do not design it here.
- The last proposal that serves a key result must make its check pass, so propose all the work for it at once.
- If there is a `retry`, your last answer was not registered: mend or drop what it names. You are asked only once more.
Answer with one JSON object, whose list is empty if nothing is needed:
{"reasoning": ..., "proposals": [{"title": ..., "body": ..., "paths": [...], "provides": [...], "needs": [...], \
"after": [...], "beside": [...], "key_results": [...], "fixes": [...]}]}""",
    "reviewer": _CLAIMS
    + """\
The ledger has refused equal claims already. You look for what it cannot see. Change no file.
Withdraw a proposal of `review` only if it builds what an earlier one in `live` or `finished` builds (reason \
"duplicate"), or if no key result or gap needs it (reason "unneeded"). Of two duplicates, keep the earlier.
Answer with one JSON object, whose list is empty if all should go ahead:
{"reasoning": ..., "withdraw": [{"id": ..., "reason": ..., "reasoning": ...}]}""",
    "builder": _CLAIMS
    + """\
Build `milestone` of `proposal` by editing the files in the current folder, which is a git worktree of your own. \
You need not commit. Do not push, merge or submit: that is done for you, after the checks.
- Change only what `proposal.paths` covers: any other change fails the attempt. If your work needs another path, \
ask for it in "amend". Report other work that you find in "gaps" and do not do it; set "blocks" if you cannot go on.
- Others may be changing your files at the same time. Keep to the lines that your work needs, and do not reformat. \
To claim a path that another proposal holds, name that proposal in "beside" of "amend".
- Milestone 0 is the interface alone: its source, and an INTERFACE.md beside it, within your paths.
- Build on `proposal.interfaces`. Read `proposal.notes`, and `proposal.rejections` for why earlier attempts failed.
- If `resumed` is true, you were interrupted, and the folder holds your work so far.
End with one JSON object, whose status is "done", "failed" or "blocked". All else in it is optional:
{"status": ..., "reasoning": ..., "amend": {"paths": [...], "needs": [...], "beside": [...]}, \
"gaps": [{"title": ..., "paths": [...], "body": ..., "blocks": ...}]}""",
    "verifier": """\
The current folder holds `milestone` of `proposal`, merged onto the commit `base`. Its checks have passed. \
Change no file. Decide whether the change does what was proposed. In "met", list the ids of the key results \
with no check that are now met.
Answer with one JSON object, where "accept" is true or false:
{"accept": ..., "reasoning": ..., "met": [...]}""",
}
