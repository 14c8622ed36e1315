"""Things going wrong around the product: nothing crashes, the message says what to do, and no file is half-written."""

import os
import signal
import struct
import subprocess
import sys
import time
import zlib

import bpy
import building
import checkout
import pytest
from mipscope.core import InputError
from mipscope.core.base.tasks import drain
from mipscope.operators import compiler

on_linux = pytest.mark.only_if(sys.platform == "linux", reason="This uses Linux's resource limits, /proc or signals")


def start(*arguments, limits=(), **environment):
    def restrict():
        import resource  # which Windows lacks

        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        for kind, value in limits:
            resource.setrlimit(getattr(resource, kind), (value, value))

    command = [*checkout.command_line(), *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, preexec_fn=restrict if limits else None, env=os.environ | environment, **pipes)


def finish(process):
    _, said = process.communicate(timeout=300)
    assert "Traceback" not in said
    return process.returncode, said


@pytest.mark.parametrize("options", [(), ("--preset", "unity")])
def test_a_killed_export_leaves_whole_files_and_can_be_run_again(tmp_path, options):
    for index in range(6):
        building.save_png(tmp_path / f"in/{index}.png", building.noise(1024, seed=index))
    command = "export", tmp_path / "in", "--out", tmp_path / "out", "--quality", "fast", *options
    process = start(*command)
    while process.poll() is None and not list((tmp_path / "out").glob("[0-9]*")):
        time.sleep(0.001)
    process.kill()
    process.communicate()
    before = {path: path.read_bytes() for path in (tmp_path / "out").glob("[0-9]*")}
    assert finish(start(*command))[0] == 0
    assert before and all(path.read_bytes() == content for path, content in before.items())


@on_linux
@pytest.mark.parametrize("options", [(), ("--container", "png"), ("--container", "exr")])
def test_a_full_disk_keeps_the_earlier_file(cli, tmp_path, options):
    source, out = building.save_png(tmp_path / "wood.png", building.noise(512)), tmp_path / "out"
    assert cli("export", source, "--out", out, *options)[0] == 0
    before = {path: path.read_bytes() for path in out.glob("wood*")}
    building.save_png(source, building.noise(512, seed=1))
    code, said = finish(start("export", source, "--out", out, *options, limits=[("RLIMIT_FSIZE", 100_000)]))
    assert code == 2 and "free space" in said
    assert {path: path.read_bytes() for path in out.iterdir() if path.suffix != ".json"} == before


@on_linux
def test_an_output_folder_that_cannot_be_written(cli, tmp_path):
    code, _, said = cli("export", building.save_png(tmp_path / "a.png", building.noise(4)), "--out", "/proc/out")
    assert code == 2 and "/proc/out" in said and "permissions" in said


@pytest.mark.standalone
@on_linux
def test_a_cache_that_is_read_only_raced_for_or_corrupt(tmp_path):
    source = building.save_png(tmp_path / "a.png", building.noise(32))

    def export(name, cache):
        return start("export", source, "--out", tmp_path / name, "--format", "rgba8", "--cache-dir", cache)

    code, said = finish(export("a", "/proc/cache"))
    assert code == 0 and "--cache-dir" in said
    assert [finish(each)[0] for each in (export("b", tmp_path / "cache"), export("c", tmp_path / "cache"))] == [0, 0]
    files = list((tmp_path / "cache").rglob("*.nbc"))
    for path in files:
        path.write_bytes(path.read_bytes()[:99])
    assert files and finish(export("d", tmp_path / "cache"))[0] == 0
    assert all(path.stat().st_size > 99 for path in files)
    assert len({(tmp_path / name / "a.dds").read_bytes() for name in "abcd"}) == 1


def test_a_broken_numba_is_named(tmp_path):
    (tmp_path / "numba.py").write_text("raise ImportError('no LLVM here')")
    code, said = finish(start("lesson", PYTHONPATH=str(tmp_path)))
    assert code == 2 and "no LLVM here" in said and "Reinstall" in said


@pytest.mark.parametrize(
    ("module", "words"),
    [
        ("raise OSError('no LLVM')", "no LLVM"),
        ("import os; os.abort()", "code 3" if sys.platform == "win32" else "code -6"),
    ],
)
def test_a_compiler_that_dies_is_survived_and_explained(tmp_path, monkeypatch, module, words):
    (tmp_path / "numba.py").write_text(module)
    monkeypatch.syspath_prepend(tmp_path)
    child = compiler.Compiler()
    child.warm_up()
    with pytest.raises(InputError, match=words):
        drain(child.wait())


def png_header(path, width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">2I5B", width, height, 8, 6, 0, 0, 0))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(999))) + chunk(b"IEND", b""))
    return path


CAPS = [("RLIMIT_DATA", 3 * 10**9), ("RLIMIT_CPU", 20)]


@on_linux
def test_huge_images_are_refused_under_a_cap(tmp_path):
    code, said = finish(start("export", png_header(tmp_path / "huge.png", 40_000, 9), "--out", tmp_path, limits=CAPS))
    assert code == 2 and "huge.png" in said and "32768" in said


@on_linux
def test_running_out_of_memory_is_said(scene, tmp_path):
    building.quad(building.blank_image(4))
    options = "--size", "16384x8192", "--raw", "--overlay", "filtered,reference,lit"  # 8 GB, far past the cap
    code, said = finish(
        start("render", building.save_blend(tmp_path / "a.blend"), "--out", tmp_path, *options, limits=CAPS)
    )
    assert code == 2 and "Out of memory" in said


def test_endless_node_chains_are_named(scene):
    nodes = building.Nodes(building.blank_image(4))
    value = nodes.add("TexCoord").outputs["UV"]
    for _ in range(300):
        value = nodes.add("VectorMath", value, value).outputs[0]
    building.quad(nodes.at(value))
    assert "128 deep" in building.shot().snapshot.all_problems()[0]


@pytest.mark.standalone
@pytest.mark.parametrize("setting", [{"NUMBA_BOUNDSCHECK": "1"}, {"NUMBA_CPU_NAME": "generic"}], ids=str)
def test_kernels_with_bounds_checks_and_without_avx(setting):
    files = [
        f"tests/test_{name}.py"
        for name in ("sampler", "raster", "mip_chain", "overlays", "checker", "export_formats", "audit")
    ]
    chosen = "not (cycles or node_group or driver or baselines or openimageio or albedo or a2_ or a6_ or experiment)"
    command = [sys.executable, "-m", "pytest", "-qx", *files, "-k", chosen]
    done = subprocess.run(command, cwd=checkout.ROOT, env=os.environ | setting, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]


def run_after(preparation, *arguments):
    """Run the command line in a process that has first run some lines of Python."""
    script = f"""import signal, sys
sys.path.append({str(checkout.ROOT / "tools")!r})
import bpy, checkout
checkout.load_package()
{preparation}
import mipscope.__main__"""
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("function", ["create_mesh", "bake", "read_mesh", "switch"])
def test_ctrl_c_ends_the_run_even_where_blender_swallows_it(scene, tmp_path, function):
    """The functions are the glTF importer's, our engine's, the reader's, and a handler."""
    building.quad(building.file_image(tmp_path / "wood.png", building.noise(8)))
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"))
    preparation = f"""
def interrupt(frame, event, argument):
    if event == "call" and frame.f_code.co_name == {function!r}:
        sys.setprofile(None)
        signal.raise_signal(signal.SIGINT)
sys.setprofile(interrupt)"""
    done = run_after(preparation, "audit", tmp_path / "a.glb", "--out", tmp_path / "out")
    assert done.returncode == 130 and not (tmp_path / "out/report.json").exists(), done.stderr
    assert "mipscope:" not in done.stderr


@on_linux
def test_ctrl_c_amid_an_export_leaves_whole_files(tmp_path):
    for index in range(12):
        building.save_png(tmp_path / f"in/{index}.png", building.noise(512, seed=index))
    process = start("export", tmp_path / "in", "--out", tmp_path / "out")
    while process.poll() is None and not list((tmp_path / "out").glob("[0-9]*")):
        time.sleep(0.001)
    process.send_signal(signal.SIGINT)
    assert finish(process)[0] == 130
    assert len({path.stat().st_size for path in (tmp_path / "out").glob("*.dds*")}) == 1


def test_a_bug_has_its_own_exit_code_and_asks_for_a_report():
    done = run_after("import mipscope.ui.cli.console as console; console.drain = None", "lesson")
    assert done.returncode == 70 and "TypeError" in done.stderr and "report it" in done.stderr


def test_a_script_on_the_bpy_module_exits(scene, tmp_path):
    """Cached textures, the glTF exporter and the script's own annotations each once kept bpy 4 alive."""
    building.quad(building.file_image(tmp_path / "wood.png", building.noise(8)))
    building.camera()
    script = f"""import sys, typing
sys.path.append({str(checkout.ROOT / "tools")!r})
import bpy, checkout
checkout.load_package()
import mipscope
class Asset:
    def __init__(self): pass
assets: typing.List[Asset] = []
mipscope.register()
bpy.ops.wm.open_mainfile(filepath={str(building.save_blend(tmp_path / "a.blend"))!r})
bpy.ops.mipscope.render_image()
bpy.ops.export_scene.gltf(filepath={str(tmp_path / "a.glb")!r})
sys.exit(9)"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120).returncode == 9
