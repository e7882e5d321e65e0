"""The include lint finds each kind of breach."""
import pytest

from check_layers import check
from harness import run

LAYERS = """
[util]
public = ["*.h"]
[model]
uses = ["util"]
public = ["model.h"]
public_to.check = ["core/model.h"]
[check]
uses = ["model"]
[cli]
uses = ["model"]
"""
HEADERS = ["util/list.h", "model/model.h", "model/core/model.h", "cli/cli.h"]


def findings(top, files):
    files = {"layers.toml": LAYERS, **dict.fromkeys(HEADERS, ""), **files}
    for name, text in files.items():
        (top / "userspace" / name).parent.mkdir(parents=True, exist_ok=True)
        (top / "userspace" / name).write_text(text)
    run("git", "init", "-q", cwd=top)
    run("git", "add", ".", cwd=top)
    return list(check(top))


def test_what_the_layers_allow_passes(tmp_path):
    assert findings(tmp_path, {
        "cli/main.c": '#include <stdio.h>\n#include "model/model.h"\n#include "cli/cli.h"',
        "model/model.c": '#include "model/core/model.h"\n#include "util/list.h"',
        "check/check.c": '#include "model/core/model.h"',
        "util/list_test.c": '#include "cli/cli.h"',
    }) == []


@pytest.mark.parametrize("files, message", [
    ({"model/a.c": '\n#include "cli/cli.h"'}, "userspace/model/a.c:2: model may not use cli"),
    ({"model/a.c": "#include <cli/cli.h>"}, "model may not use cli"),
    ({"model/a.c": '#include "../cli/cli.h"'}, "model may not use cli"),
    ({"model/a.c": '#include "cli/generated.h"'}, "model may not use cli"),
    ({"cli/a.c": '#include "model/core/model.h"'}, "core/model.h is private to model"),
    ({"view/a.c": ""}, "has no part view"),
    ({"layers.toml": LAYERS.replace('["util"]', '["cli"]')}, "model uses cli, which is not listed"),
    ({f"cli/{i}.c": "" for i in range(45)}, "userspace/cli: 46 source files"),
])
def test_a_breach_is_named(tmp_path, files, message):
    [finding] = findings(tmp_path, files)
    assert message in finding
