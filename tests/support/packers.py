"""The reference encoders of meshopt and Draco, run by Node."""

import json
import subprocess

import numpy as np
from engine_runs.programs import installed, node_module

MESHOPT = """
const [{ MeshoptEncoder }, { MeshoptDecoder }] = await Promise.all(process.argv.slice(1).map((url) => import(url)));
await Promise.all([MeshoptEncoder.ready, MeshoptDecoder.ready]);
const hex = (bytes) => Buffer.from(bytes).toString("hex");
const answers = JSON.parse((await import("fs")).readFileSync(0)).map((job) => {
  const { count, byteStride: stride, mode, filter } = job;
  let bytes = new Uint8Array(Buffer.from(job.hex, "hex"));
  if (filter) bytes = MeshoptEncoder[job.encoder](new Float32Array(bytes.buffer), count, stride, job.bits);
  const stream = mode == "ATTRIBUTES"
    ? MeshoptEncoder.encodeVertexBufferLevel(bytes, count, stride, 3, job.version)
    : MeshoptEncoder.encodeGltfBuffer(bytes, count, stride, mode);
  const decoded = new Uint8Array(count * stride);
  MeshoptDecoder.decodeGltfBuffer(decoded, count, stride, stream, mode, filter);
  return [hex(stream), hex(decoded)];
});
console.log(JSON.stringify(answers));
"""
DRACO = """
const [core, extensions, draco] = process.argv.slice(1, 4).map(require);
draco.createEncoderModule().then(async (encoder) => {
  const io = new core.NodeIO().registerExtensions(extensions.ALL_EXTENSIONS);
  const document = await io.registerDependencies({ "draco3d.encoder": encoder }).read(process.argv[4]);
  document.createExtension(extensions.KHRDracoMeshCompression).setRequired(true);
  await io.write(process.argv[5], document);
});
"""


def _node(*arguments, given=b""):
    return subprocess.run([installed("node"), *arguments], input=given, capture_output=True, check=True).stdout


def meshopt_streams(jobs):
    """Each job is an array and its packing. Return for each the stream, and what the reference decodes from it."""
    urls = [(node_module("meshoptimizer") / name).as_uri() for name in ("meshopt_encoder.js", "meshopt_decoder.mjs")]
    given = json.dumps([packing | {"hex": values.tobytes().hex()} for values, packing in jobs]).encode()
    answers = json.loads(_node("--input-type=module", "-e", MESHOPT, *urls, given=given))
    return [(bytes.fromhex(stream), np.frombuffer(bytes.fromhex(decoded), np.uint8)) for stream, decoded in answers]


def with_gltfpack(source, out, *options):
    _node(node_module("gltfpack") / "cli.js", "-i", source, "-o", out, *options)
    return out


def with_draco(source, out):
    _node(
        "-e",
        DRACO,
        *map(node_module, ["@gltf-transform/core", "@gltf-transform/extensions", "draco3dgltf"]),
        source,
        out,
    )
    return out
