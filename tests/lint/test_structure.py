"""Each structure check passes a small sound project, and names the fault planted in it."""

import json
import subprocess
from pathlib import Path

import pytest

CHECKER = Path(__file__).resolve().parents[2] / ".ci/structure.py"

SOUND = {
    "src/folders.txt": "base:\nunwind:\nruntime: unwind\n",
    "src/base/macros.h": "",
    "src/unwind/walk.h": '#include "base/macros.h"\nint walk(void);\n',
    "src/unwind/walk.c": '#include "unwind/walk.h"\nint walk(void) { return 1; }\n',
    "src/runtime/handler.h": "",
    "src/runtime/handler.c": '#include <unistd.h>\n#include "unwind/walk.h"\n'
                             "int handle(void) { return walk() + getpid(); }\n",
    "src/runtime/start.c": "#include <stdlib.h>\n"
                           '__attribute__((visibility("default")))\n'
                           "void *sonde_start(void) { return malloc(1); }\n",
    "src/runtime/signal-safe.txt": "file src/runtime/handler.c\ncall getpid  # a system call\n",
    "src/runtime/exports.txt": "library libsonde-runtime.so\nneeds libc.so.*\nexports sonde_*\n",
}


def check(root, additions, library="libsonde-runtime.so"):
    """Builds the project with text added to some files, and returns the faults found."""
    entries = []
    build = root / "build"
    (build / "lib/sonde").mkdir(parents=True)
    for name in {**SOUND, **additions}:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(SOUND.get(name, "") + additions.get(name, ""))
    for source in root.glob("src/*/*.c"):
        command = f"gcc -fPIC -fvisibility=hidden -I../src -o {source.stem}.o -c {source}"
        subprocess.run(command.split(), cwd=build, check=True)
        entries.append({"directory": str(build), "command": command, "file": str(source)})
    (build / "compile_commands.json").write_text(json.dumps(entries))
    subprocess.run(["gcc", "-shared", "-o", f"lib/sonde/{library}", *build.glob("*.o"),
                    "-Wl,--as-needed", "-lm"], cwd=build, check=True)
    done = subprocess.run([CHECKER, root, build], capture_output=True, text=True)
    assert done.returncode == (1 if done.stdout else 0), done.stderr
    return done.stdout.splitlines()


def test_a_sound_project_passes(tmp_path):
    assert check(tmp_path, {}) == []


@pytest.mark.parametrize("file, addition, fault", [
    ("src/unwind/walk.c", '#include "runtime/handler.h"\n', "unwind may not use runtime"),
    ("src/unwind/walk.c", "#include <runtime/handler.h>\n", "unwind may not use runtime"),
    ("src/unwind/walk.c", '#include "../runtime/handler.h"\n', "spell it from src/"),
    ("src/utils/things.h", "", "its folder is not in"),
    ("src/folders.txt", "one: other\nother: one\n", "has a cycle"),
    ("src/unwind/walk.c", "#include <stdlib.h>\nvoid *grow(void) { return malloc(8); }\n",
     "src/unwind/walk.c: uses malloc"),
    ("src/runtime/handler.c", "void *sonde_start(void);\nvoid late(void) { sonde_start(); }\n",
     "src/runtime/handler.c: uses sonde_start"),
    ("src/runtime/signal-safe.txt", "file src/runtime/renamed.c\n", "does not exist"),
    ("src/runtime/start.c", '__attribute__((visibility("default"))) int counter;\n',
     "exports counter"),
    ("src/runtime/start.c", "#include <math.h>\ndouble wave(double x) { return sin(x); }\n",
     "needs libm.so.6"),
])
def test_a_planted_fault_is_named(tmp_path, file, addition, fault):
    (found,) = check(tmp_path, {file: addition})
    assert fault in found


def test_a_library_without_a_list_is_named(tmp_path):
    assert "libprobe.so: no exports.txt" in check(tmp_path, {}, library="libprobe.so")[-1]
