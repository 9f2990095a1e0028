"""The shape of the C code, by the rules of docs/architecture.md."""
import collections
import functools
import graphlib
import re
from pathlib import Path

import pytest

from harness import BINARY, ROOT, run

PUBLIC = ROOT / "include/pmustatd"
FOLDERS = re.findall(r"^\| `(?!daemon)(\w+)/`", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
FILES = sorted(path for top in (ROOT / "daemon", PUBLIC) for path in top.rglob("*.[ch]"))
MAIN = ROOT / "daemon/main.c"


def folder_of(path):
    return "cli" if path == MAIN else path.relative_to(PUBLIC if PUBLIC in path.parents else ROOT / "daemon").parts[0]


def module_of(path):
    return f"{folder_of(path)}/{path.stem}"


@functools.cache
def code(path):
    """Without comments."""
    return re.sub(r'("(?:\\.|[^"\\\n])*")|/\*.*?\*/', lambda match: match[1] or " ", path.read_text(), flags=re.DOTALL)


@functools.cache
def includes():
    """Pairs of the file that includes and the header. Generated headers are left out."""
    return [(path, header) for path in FILES for name in re.findall(r'^#include "(.*)"', code(path), re.MULTILINE)
            for header in {(base / name).resolve() for base in (path.parent, PUBLIC.parent)} if header in FILES]


@functools.cache
def symbols():
    """For each compiled source of the daemon, the type that nm gives each of its global symbols."""
    found = {}
    for path in BINARY.parent.glob("CMakeFiles/pmustatd*.dir/daemon/**/*.c.o"):
        source = ROOT / Path(*path.relative_to(BINARY.parent).parts[2:]).with_suffix("")
        if source in FILES:
            found[source] = dict(line.split()[:2] for line in run("nm", "-gP", path).stdout.splitlines())
    assert MAIN in found, f"the objects of {BINARY} are not beside it"
    return found


@functools.cache
def references():
    """Pairs of the source that uses a symbol and the source that defines it."""
    homes = {name: path for path, table in symbols().items() for name, kind in table.items() if kind != "U"}
    return [(path, homes[name]) for path, table in symbols().items() for name, kind in table.items()
            if kind == "U" and name in homes]


def test_the_table_has_every_folder():
    assert sorted(FOLDERS) == sorted({folder_of(path) for path in FILES})


def test_folders_depend_only_on_those_above():
    assert {f"{module_of(user)} -> {module_of(used)}" for user, used in includes() + references()
            if FOLDERS.index(folder_of(used)) > FOLDERS.index(folder_of(user))} == set()


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_files_of_a_folder_have_no_cycle(folder):
    uses = collections.defaultdict(set)
    for user, used in includes() + references():
        if folder_of(user) == folder_of(used) == folder:
            uses[user.name].add(used.name)
    assert uses
    graphlib.TopologicalSorter(uses).prepare()  # raises a CycleError that names the files


def test_include_holds_only_what_crosses_folders():
    crossing = {header for user, header in includes() if folder_of(user) != folder_of(header)}
    while more := {header for user, header in includes() if user in crossing} - crossing:
        crossing |= more
    assert [path.name for path in FILES if PUBLIC in path.parents and path not in crossing] == []
    assert [path.name for path in crossing if PUBLIC not in path.parents] == []


def test_no_two_files_share_a_name():
    assert {(module_of(a), module_of(b)) for a in FILES for b in FILES
            if a < b and a.stem == b.stem and (folder_of(a) != folder_of(b) or a.suffix == b.suffix)} == set()


def test_no_two_structs_share_a_name():
    """A BPF program is a program of its own, and repeats the kernel's structs by their names."""
    homes = collections.defaultdict(list)
    for path in [path for path in FILES if not path.name.endswith(".bpf.c")]:
        for name in re.findall(r"\b(?:struct|union) (\w+) \{", code(path)):
            homes[name].append(path)
    assert len(homes) > 50
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_every_function_is_called():
    """The compiler sees to static functions, but for those in headers. A test's call does not count."""
    words = collections.Counter(word for path in FILES for word in re.findall(r"\w+", code(path)))
    used = {name for table in symbols().values() for name, kind in table.items() if kind == "U"} | {"main"}
    unused = [name for path, table in symbols().items() for name, kind in table.items()
              if kind == "T" and name not in used and len(re.findall(rf"\b{name}\b", code(path))) == 1]
    unused += [name for path in FILES for name in re.findall(r"^static inline .*?(\w+)\(", code(path), re.MULTILINE)
               if words[name] == 1]
    assert unused == []


def test_names_are_the_kernels_words_or_plain_ones():
    invented = re.compile(r"(?<![a-z])(post|site|lane|tap|topic|wish|witness|cohort)(e?s)?(?![a-z])", re.IGNORECASE)
    assert {f"{path.name}: {match[0]}" for path in FILES if folder_of(path) in ("host", "plan", "count")
            for match in invented.finditer(f"{path.name} {path.read_text()}")} == set()
