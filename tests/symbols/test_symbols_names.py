"""Functions and lines of files that stay as they are."""

import os
import re
import shutil
from pathlib import Path

import pytest

from symbolizing import BASE, HERE, File, build_id_of, need, run, symbols_of


def line_of(marker):
    lines = (HERE / "library.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"/* {marker} */" in line)


def every_byte(function):
    return range(function[0], sum(function))


INLINED = [[name, str(HERE / "library.c"), line_of(f"in {name}")]
           for name in ("innermost", "middle", "hidden")]


def finds_the_inlined_calls(symbolizer, path, hidden):
    return INLINED in symbolizer.look_up_all("frames", symbolizer.load(path), every_byte(hidden))


@pytest.mark.parametrize("options", [("-pie", "-fPIE"), ("-no-pie", "-fno-PIE")],
                         ids=["pie", "fixed"])
def test_a_process_that_is_running_and_then_gone(symbolizer, start_subject, compiled, library,
                                                 options):
    subject = start_subject(compiled("subject.c", "-D_GNU_SOURCE", *options), library())
    assert symbolizer.ask("read", pid=subject.pid)
    places = {name: symbolizer.sample(subject.pid, at + 1) for name, at in subject.at.items()}
    subject.end()
    found = {name: symbolizer.ask("name", place=place) for name, place in places.items()}
    for name, module in ("main", "subject"), ("exported", "libwork.so"), ("qsort", "libc.so.6"):
        assert (found[name]["name"], found[name]["module"]) == (name, module)
        assert found[name]["unnamed"] is None
    if "clock" in found:
        assert found["clock"]["module"] == "[vdso]" and "clock_gettime" in found["clock"]["name"]
    assert not symbolizer.ask("read", pid=subject.pid)


def test_all_processes_can_be_read(symbolizer, start_subject, compiled):
    subject = start_subject(compiled("subject.c", "-D_GNU_SOURCE", "-pie", "-fPIE"))
    symbolizer.ask("read_all")
    assert symbolizer.function(subject.pid, subject.at["main"])["name"] == "main"


def test_every_byte_of_a_function_is_that_one_function(symbolizer, library):
    path = library()
    pid = symbolizer.load(path)
    for name in "hidden", "exported":
        found = symbolizer.look_up_all("name", pid, every_byte(symbols_of(path)[name]))
        assert {function["name"] for function in found} == {name}
        assert len({function["identity"] for function in found}) == 1


@pytest.mark.parametrize("compiler, options", [
    ("cc", ()), ("cc", ("-gdwarf-4",)), ("cc", ("-gz",)), ("cc", ("-flto",)), ("clang", ()),
    ("aarch64-linux-gnu-gcc", ())])
def test_inlined_calls(symbolizer, compiled, compiler, options):
    path = compiled("library.c", "-shared", "-fPIC", *options, compiler=compiler)
    assert finds_the_inlined_calls(symbolizer, path, symbols_of(path)["hidden"])


def test_lines_agree_with_addr2line(symbolizer, compiled):
    need("addr2line")
    path = compiled("shapes.cpp", "-gdwarf-4", compiler="c++")
    addresses = [address for name, function in symbols_of(path).items() if name != "_start"
                 for address in every_byte(function)[::3]]
    answers = run("addr2line", "-aie", path, input="\n".join(map(hex, addresses)))
    expected = [[[os.path.normpath(file), int(line)]
                 for file, line in re.findall(r"^(.+):(\d+)", answer, re.M)]
                for answer in re.split(r"^0x\w+\n", answers, flags=re.M)[1:]]
    found = symbolizer.look_up_all("frames", symbolizer.load(path), addresses)
    assert [[frame[1:] for frame in frames] for frames in found] == expected
    assert max(map(len, expected)) > 4


@pytest.mark.parametrize("compiler, options", [
    ("cc", ()), ("cc", ("-Wl,-z,now",)), ("cc", ("-fcf-protection", "-Wl,-z,ibtplt")),
    ("cc", ("-fuse-ld=gold",)), ("aarch64-linux-gnu-gcc", ())])
def test_stubs_are_named_as_objdump_names_them(symbolizer, compiled, compiler, options):
    if options and os.uname().machine != "x86_64":
        pytest.skip("these options are for x86")
    need("ld.gold" if "-fuse-ld=gold" in options else "ld")
    path = compiled("library.c", "-shared", "-fPIC", *options, compiler=compiler)
    listing = run(re.sub("g?cc$", "objdump", compiler), "-d", path)
    stubs = {int(at, 16): name for at, name in re.findall(r"^(\w+) <(\w+@plt)>:", listing, re.M)}
    assert "strtol@plt" in stubs.values() or "__isoc23_strtol@plt" in stubs.values()
    pid = symbolizer.load(path)
    for step in 0, 4:
        found = symbolizer.look_up_all("name", pid, [at + step for at in stubs])
        assert [function["name"] for function in found] == list(stubs.values())


def test_cplusplus_names(symbolizer, compiled, features):
    if "HAS_DEMANGLER" not in features:
        pytest.skip("this build has no libiberty")
    path = compiled("shapes.cpp", "-gdwarf-4", compiler="c++")
    found = symbolizer.look_up_all("name", symbolizer.load(path),
                                   [address for address, _ in symbols_of(path).values()])
    names = {re.sub(r" \[clone .*", "", f["name"]): f["short_name"] for f in found}
    assert names["geometry::scale(int)"] == names["geometry::scale(double)"] == "geometry::scale"
    assert names["geometry::Grid<long>::sum() const"] == "geometry::Grid::sum"
    assert {"geometry::Grid::operator<", "std::__introsort_loop"} <= set(names.values())


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("-Csymbol-mangling-version=v0",)], ids=["default", "v0"])
def test_a_rust_program(symbolizer, compiled, features, options):
    if "HAS_DEMANGLER" not in features:
        pytest.skip("this build has no libiberty")
    path = compiled("walk.rs", *options, compiler="rustc")
    [walk] = [at for name, at in symbols_of(path).items() if re.search("Grid.*4walk", name)]
    pid = symbolizer.load(path)
    assert symbolizer.function(pid, BASE + walk[0])["short_name"] in (
        "walk::Grid::walk", "<walk::Grid>::walk")
    assert any(["walk::mix", str(HERE / "walk.rs"), 6] in frames
               for frames in symbolizer.look_up_all("frames", pid, every_byte(walk)))


def test_split_dwarf_has_lines_but_no_inlined_calls(symbolizer, compiled):
    path = compiled("library.c", "-shared", "-fPIC", "-gsplit-dwarf")
    assert [["hidden", *INLINED[0][1:]]] in symbolizer.look_up_all(
        "frames", symbolizer.load(path), every_byte(symbols_of(path)["hidden"]))


@pytest.mark.parametrize("symbol, name, short_name", [
    ("_ZN4demo5inner4work17h0123456789abcdefE", "demo::inner::work", "demo::inner::work"),
    ("_ZN4demo4work17h0123456789abcdefE.llvm.42", "demo::work", "demo::work"),
    ("_ZN44_$LT$demo..Grid$LT$T$GT$$u20$as$u20$Walk$GT$4step17h0123456789abcdefE",
     "<demo::Grid<T> as Walk>::step", "<demo::Grid as Walk>::step"),
    ("_RNvNtCs1234_4demo5inner4work", "demo::inner::work", "demo::inner::work"),
    ("_RINvCs1234_4demo4workmE", "demo::work::<u32>", "demo::work"),
    ("_ZN1AlsIiEEvT_", "A::operator<< <int>(int)", "A::operator<<"),
    ("_ZN5words6inventB5cxx11Ei", "words::invent[abi:cxx11](int)", "words::invent"),
    ("_ZZN12_GLOBAL__N_13runEiENKUlcE_clEc",
     "(anonymous namespace)::run(int)::{lambda(char)#1}::operator()(char) const",
     "(anonymous namespace)::run::{lambda(char)#1}::operator()"),
    ("_Znot_mangled", "_Znot_mangled", "_Znot_mangled")])
def test_mangled_names(symbolizer, library, features, symbol, name, short_name):
    if "HAS_DEMANGLER" not in features:
        pytest.skip("this build has no libiberty")
    path = library()
    address = symbols_of(path)["hidden"][0]
    run("objcopy", "--redefine-sym", f"hidden={symbol}", path)
    found = symbolizer.function(symbolizer.load(path), BASE + address)
    assert (found["name"], found["short_name"]) == (name, short_name)


def test_a_name_that_doubles_at_each_step_is_cut(symbolizer, library, features):
    if "HAS_DEMANGLER" not in features:
        pytest.skip("this build has no libiberty")
    path = library()
    address = symbols_of(path)["hidden"][0]
    steps = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"
    symbol = "_Z1f1AIiiE" + "".join(f"S_IS{n}_S{n}_E" for n in steps)
    run("objcopy", "--redefine-sym", f"hidden={symbol}", path)
    name = symbolizer.function(symbolizer.load(path), BASE + address)["name"]
    assert name.startswith("f(A<int, int>, ") and name.endswith("...") and len(name) < 5000


def test_a_stripped_file_gives_offsets_by_function(symbolizer, library):
    path = library()
    functions = symbols_of(path)
    run("strip", path)
    pid = symbolizer.load(path)
    found = symbolizer.look_up_all("name", pid, every_byte(functions["hidden"]))
    assert {(f["name"], f["unnamed"]) for f in found} == {
        (f"libwork.so+{functions['hidden'][0]:#x}", "stripped")}
    assert symbolizer.look_up_all("frames", pid, functions["exported"][:1]) == [
        [["exported", None, 0]]]


def split_debug(path, debug):
    debug.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", path, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", path)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("where", ["libwork.debug", ".debug/libwork.so", "store/libwork.debug"])
def test_a_debug_file_by_its_link(start_symbolizer, library, tmp_path, where, build_id):
    path = library(build_id=build_id)
    hidden = symbols_of(path)["hidden"]
    split_debug(path, tmp_path / where)
    symbolizer = start_symbolizer(env={**os.environ, "HWMETRIC_DEBUG_PATH": f"{tmp_path}/store"})
    assert finds_the_inlined_calls(symbolizer, path, hidden)


def test_a_debug_file_by_build_id(start_symbolizer, library, tmp_path):
    path = library()
    hidden, build_id = symbols_of(path)["hidden"], build_id_of(path)
    split_debug(path, tmp_path / f"store/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    folders = f"/absent:{tmp_path}/store"
    symbolizer = start_symbolizer(env={**os.environ, "HWMETRIC_DEBUG_PATH": folders})
    assert finds_the_inlined_calls(symbolizer, path, hidden)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("stand_in", ["other build", "fifo"])
def test_a_wrong_debug_file_is_not_used(symbolizer, library, tmp_path, build_id, stand_in):
    debug = tmp_path / "libwork.debug"
    other = shutil.move(library("-DREBUILT", build_id=build_id), tmp_path / "other")
    path = library(build_id=build_id)
    address = symbols_of(path)["hidden"][0]
    split_debug(path, debug)
    debug.unlink()
    os.mkfifo(debug) if stand_in == "fifo" else shutil.copy(other, debug)
    assert symbolizer.look_up_all("frames", symbolizer.load(path), [address]) == [
        [[f"libwork.so+{address:#x}", None, 0]]]


@pytest.mark.parametrize("is_there", [True, False])
def test_debug_information_that_dwz_has_shared(symbolizer, library, tmp_path, is_there):
    need("dwz")
    path = library("-gdwarf-4")
    shared = tmp_path / "shared.debug"
    run("dwz", "-m", shared, path, shutil.copy(path, tmp_path / "twin.so"))
    if not is_there:
        shared.unlink()
        os.mkfifo(shared)
    assert finds_the_inlined_calls(symbolizer, path, symbols_of(path)["hidden"]) == is_there


def test_libraries_are_loaded_only_when_needed(symbolizer, library):
    def loaded():
        maps = Path(f"/proc/{symbolizer.process.pid}/maps").read_text()
        return set(re.findall(r"/lib(elf|dw|debuginfod)\b", maps))

    path = library()
    symbolizer.ask("refresh")
    assert loaded() == set()
    place = symbolizer.sample(symbolizer.load(path), BASE + symbols_of(path)["hidden"][0])
    symbolizer.ask("name", place=place)
    assert loaded() == {"elf"}
    symbolizer.ask("frames", place=place)
    assert loaded() == {"elf", "dw"}


def test_source_is_shown_unless_it_is_newer_than_the_build(symbolizer, library, tmp_path):
    source = tmp_path / "work.c"
    source.write_bytes(b"\xef\xbb\xbfone\r\n\r\n\tthree")
    os.utime(source, (1, 1))
    os.mkfifo(tmp_path / "fifo.c")
    file = File(library())
    place = symbolizer.sample(symbolizer.load(file), file.record["start"])
    assert symbolizer.ask("source", place=place, file=str(source)) == ["one", "", "\tthree"]
    assert symbolizer.ask("source", place=place, file=f"{tmp_path}/fifo.c") == []
    os.utime(source, (1 << 33, 1 << 33))
    assert symbolizer.ask("source", place=place, file=str(source)) == []


def kernel_functions():
    rows = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    return {row[2]: int(row[0], 16) for row in rows if row[1] in "tT"}


def test_the_kernel(symbolizer):
    functions = kernel_functions() if os.access("/proc/kallsyms", os.R_OK) else {}
    if not functions.get("schedule"):
        assert symbolizer.function(0, 0xffffffff81000000)["unnamed"] == "kernel_names_hidden"
        return
    for name in "schedule", "vfs_read", "do_exit":
        found = symbolizer.function(0, functions[name] + 5)
        assert (found["name"], found["module"]) == (name, "[kernel]")
    assert symbolizer.function(0, (1 << 64) - 5)["unnamed"] == "no_symbol"


@pytest.mark.parametrize("hidden", [False, True])
def test_kernel_modules(start_symbolizer, namespaces, tmp_path, hidden):
    text = ("0000000000000000 A fixed_percpu_data\n"
            "ffffffff81000000 T startup\nffffffff81000000 T _stext\n"
            "ffffffff81000100 t last\nffffffff81000200 T _etext\nffffffff81000300 D data\n"
            "ffffffffc0002000 t second\t[ext4]\nffffffffc0001000 t first\t[ext4]\n")
    (tmp_path / "list").write_text(re.sub(r"(?m)^\w+", "0" * 16, text) if hidden else text)
    script = f'mount --bind {tmp_path}/list /proc/kallsyms && exec "$0"'
    symbolizer = start_symbolizer(prefix=[*namespaces, "sh", "-c", script])
    for address, name, module in [
            (0x81000001, "startup", "[kernel]"), (0x810001ff, "last", "[kernel]"),
            (0x81000200, "[kernel]", "[kernel]"), (0xc0001fff, "first", "[ext4]"),
            (0xc0002000, "second", "[ext4]"), (0xc0902000, "[kernel]", "[kernel]")]:
        found = symbolizer.function(0, 0xffffffff00000000 + address)
        if hidden:
            assert (found["name"], found["unnamed"]) == ("[kernel]", "kernel_names_hidden")
        else:
            assert (found["name"], found["module"]) == (name, module)


@pytest.mark.parametrize("modules, added, expected", [
    ("ext4\n", "", ["startup", "first", "[kernel]"]),
    ("ext4\nxfs\n", "ffffffffc0001100 t loaded\t[xfs]\n", ["startup", "loaded", "[kernel]"]),
    ("ext4\n", "ffffffffc0900000 t program\t[bpf]\n", ["startup", "first", "program"])])
def test_kernel_code_that_is_loaded_after_reading_ahead(start_symbolizer, namespaces, tmp_path,
                                                        modules, added, expected):
    text = ("ffffffff81000000 T startup\nffffffff81000200 T _etext\n"
            "ffffffffc0001000 t first\t[ext4]\n")
    (tmp_path / "kallsyms").write_text(text)
    (tmp_path / "modules").write_text("ext4\n")
    if not os.path.exists("/proc/modules") and "xfs" in modules:
        pytest.skip("this kernel has no modules")
    script = (f"mount --bind {tmp_path}/kallsyms /proc/kallsyms && ! test -e /proc/modules || "
              f'mount --bind {tmp_path}/modules /proc/modules; exec "$0"')
    symbolizer = start_symbolizer(prefix=[*namespaces, "sh", "-c", script])
    places = [symbolizer.sample(0, 0xffffffff00000000 + address)
              for address in (0x81000001, 0xc0001101, 0xc0900001)]
    symbolizer.read_ahead(places[0])
    (tmp_path / "kallsyms").write_text(text + added)
    (tmp_path / "modules").write_text(modules)
    assert [symbolizer.ask("name", place=place)["name"] for place in places] == expected


@pytest.mark.parametrize("then", ["nothing", "cut short", "never asked"])
def test_a_compressed_debug_file_that_is_read_ahead(symbolizer, library, tmp_path, then):
    path, debug = library(), tmp_path / "libwork.debug"
    functions = symbols_of(path)
    split_debug(path, debug)
    run("objcopy", "--compress-debug-sections", debug)
    pid = symbolizer.load(path)
    symbolizer.read_ahead(symbolizer.sample(pid, BASE + functions["hidden"][0]))
    assert str(debug) in Path(f"/proc/{symbolizer.process.pid}/maps").read_text()
    if then == "nothing":
        assert INLINED in symbolizer.look_up_all("frames", pid, every_byte(functions["hidden"]))
    elif then == "cut short":
        os.truncate(debug, 0)
        assert symbolizer.look_up_all("frames", pid, functions["exported"][:1]) == [
            [["exported", None, 0]]]
