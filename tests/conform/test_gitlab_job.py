"""The piglit job of examples/mesa-gitlab-ci.yml, on the test root in place of its packages."""
import os
import xml.etree.ElementTree as ET

import yaml

import own_mesa
import piglit
from harness import BUILD, IN_ROOT, TOP, run


def test_the_job_runs_its_shard_on_the_forks_mesa(tmp_path):
    job = yaml.safe_load((TOP / "examples/mesa-gitlab-ci.yml").read_text())["piglit"]
    script = "\n".join(line for line in job["script"] if not line.startswith("apt-get"))
    own_mesa.install(tmp_path / "_install")
    for name, text in [(".gitlab-ci/all-skips.txt", "local-index"),
                       ("src/asahi/ci/asahi-model-fails.txt",
                        "spec@arb_compute_shader@execution@basic-global-id,Fail")]:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)

    cases = f" --launcher {IN_ROOT} --match compute.*basic-(global-id|group-id|local-index)$"
    done = run("bash", "-ec", script.replace("/usr/lib/", f"{piglit.root()}/usr/lib/"), status=1,
               cwd=tmp_path, env={"PATH": f"{BUILD}:{os.environ['PATH']}", "CI_NODE_INDEX": "1",
                                  "CI_NODE_TOTAL": "2", "CASES": job["variables"]["CASES"] + cases})
    assert f"driver: {tmp_path}/_install/lib/libgallium-{own_mesa.VERSION}" in done.stderr
    [report] = tmp_path.glob(job["artifacts"]["reports"]["junit"])
    cases = ET.parse(report).findall("*/testcase/*")
    assert [case.get("message") for case in cases] == \
        ["UnexpectedImprovement(Pass)", "Skip: it is on a list of skips"]
