"""The OpenCL tests of piglit, from Debian's package."""

import ast
import gzip
import json
import re
import subprocess
import sysconfig
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from . import Missing, Result

ROOT = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), "piglit")
TIME_LIMIT = 600  # seconds for one test

# Its checks for OpenCL 2.0 expect a host queue to have a CL_QUEUE_SIZE, which the specification refuses.
MORE_ARGUMENTS = {"api@clgetcommandqueueinfo": ["-version", "1.2"]}

KNOWN_FAILURES = {
    "api@clgetdeviceinfo": "it knows no version past 1.2, and wants such a device to say OpenCL 1.1",
    "api@clgetextensionfunctionaddressforplatform": "the ICD loader replaces the null platform before a driver sees it",
    "program@build@include-directories": "Debian's package lacks the header that it includes",
    "program@execute@amdgcn-f32-inline-immediates": "it expects -cl-denorms-are-zero, a hint, to flush a subnormal",
    "program@execute@clz-optimizations": "it runs 34 work-items on 18 elements, and may overwrite its input",
}


@cache
def commands():
    if not ROOT.exists():
        raise Missing("sudo apt-get install piglit")
    found = {}
    for test in ElementTree.fromstring(gzip.decompress((ROOT / "tests/cl.xml.gz").read_bytes())):
        options = {option.get("name"): ast.literal_eval(option.get("value")) for option in test}
        program, *arguments = options.get("command") or ["cl-program-tester", options["filename"]]
        found[test.get("name")] = [ROOT / "bin" / program, *arguments, *MORE_ARGUMENTS.get(test.get("name"), ())]
    return found


def cases():
    return list(commands())


def run(names):
    return (run_one(name) for name in names)


def run_one(name):
    try:
        process = subprocess.run(
            commands()[name], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=TIME_LIMIT
        )
    except subprocess.TimeoutExpired:
        return Result(name, "fail", f"no result in {TIME_LIMIT} s")
    output = process.stdout.decode(errors="replace")
    verdicts = re.findall(r'^PIGLIT: (\{"result".*)', output, re.MULTILINE)
    verdict = json.loads(verdicts[-1])["result"] if verdicts and process.returncode == 0 else "fail"
    if verdict == "pass":
        return Result(name, "pass")
    remarks = [line for line in output.splitlines() if line.strip() and '"pass"' not in line]
    # piglit also skips when it finds no platform or device, which must not look like success.
    if verdict == "skip" and not re.search("Could not get number of (platforms|devices)", output):
        return Result(name, "skip", " ".join(re.findall(r"^# (Skipping.*)", output, re.MULTILINE)))
    return Result(name, "fail", "\n".join([*remarks, f"exit status {process.returncode}"])[-3000:])
