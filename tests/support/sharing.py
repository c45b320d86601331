"""Scripted agents, each in a worktree of its own, that edit through the guard as their programs' hooks do."""

from workledger.agents.edit_text import texts_after

METHODS = ("run", "url_for", "route", "teardown", "open_resource")
APP = "import os\n\n\nclass Flask:\n" + "".join(
    f"    def {name}(self):\n        start = '{name}'\n        middle = 1\n        return '{name}'\n\n"
    for name in METHODS
)


class Agent:
    def __init__(self, in_process, name, tree=None):
        self.name = name
        self.tree = tree or in_process.project.add_worktree(in_process.project.path.with_name(name), name)
        self._news = ""
        self.api = in_process.api(name, self.tree.path)

    def edit(self, file, old, new):
        """Gives the guard's notices."""
        path = str(self.tree.path / file)
        texts = texts_after({"file_path": path, "old_string": old, "new_string": new}, str(self.tree.path))
        reply = self.api._call("before_edit", paths=[path], texts=texts)
        self.tree.write({file: texts[path]})
        self._news += reply["news"]
        return reply["notices"]

    def messages(self):
        """What its model has been told since this was last asked."""
        news, self._news = self._news + self.api._call("listen")["news"], ""
        return news.split("\n- ")[1:]

    def change(self, method, value=None):
        """Replaces what a method of app.py returns."""
        return self.edit("app.py", f"return '{method}'", f"return {value or self.name!r}  # {method}")

    def commit(self):
        self.tree.git("add", "--all")
        trailers = self.api.guard(staged=True)["trailers"]
        return self.tree.commit(message="\n".join(["Work", "", *trailers]))
