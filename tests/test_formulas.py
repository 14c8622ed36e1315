"""A material's formula, held to what Cycles computes from the same nodes."""

import bpy
import building
import numpy as np
import pytest
from building import Nodes, camera, file_image, noise, quad
from mipscope.core.scene.formula import IMAGE
from pytest import approx

SIDE = 8


def random_node(nodes, rng, outputs):
    def pick():
        return outputs[rng.integers(len(outputs))]

    def choose(names):
        return str(rng.choice(names.split()))

    def ramp():
        node = nodes.add("ValToRGB", pick())
        node.color_ramp.elements.new(0.4).color = (*rng.random(3), 1)
        return node

    def curves():
        node = nodes.add("RGBCurve", 0.8, pick())
        node.mapping.curves[1].points[0].location.y, node.mapping.curves[1].points[1].location.y = 1, 0
        node.mapping.update()
        return node

    blend = choose("MIX MULTIPLY ADD SCREEN OVERLAY DARKEN LIGHTEN DIFFERENCE SUBTRACT")
    makers = [
        lambda: nodes.add("Math", pick(), pick(), operation=choose("ADD SUBTRACT MULTIPLY MINIMUM MAXIMUM ABSOLUTE")),
        lambda: nodes.add("Math", pick(), 0.4, operation=choose("DIVIDE SQRT MULTIPLY_ADD"), use_clamp=True),
        lambda: nodes.add("VectorMath", pick(), pick(), operation=choose("ADD MULTIPLY DOT_PRODUCT LENGTH NORMALIZE")),
        lambda: nodes.add("Mix", pick(), pick(), pick(), data_type="RGBA", blend_type=blend, clamp_result=True),
        lambda: nodes.add("Mix", pick(), pick(), 0.3, data_type="FLOAT"),
        lambda: nodes.add("Invert", 0.7, pick()),
        lambda: nodes.add("MapRange", pick(), 0.2, 0.9, 1.0, 0.1),
        lambda: nodes.add("Clamp", pick(), 0.2, 0.7),
        lambda: nodes.add("BrightContrast", pick(), 0.1, 0.3),
        lambda: nodes.add("SeparateColor", pick()),
        lambda: nodes.add("CombineColor", pick(), pick(), pick()),
        ramp,
        curves,
    ]
    return [each for each in makers[rng.integers(len(makers))]().outputs if each.enabled]


@pytest.mark.parametrize("seed", range(12))
def test_random_node_trees_compute_what_cycles_does(scene, tmp_path, seed):
    rng, pixels = np.random.default_rng(seed), noise(SIDE, 4, seed)
    nodes = Nodes(file_image(tmp_path / "a.png", pixels, is_data=True))
    nodes.texture.interpolation = "Closest"
    outputs = list(nodes.texture.outputs)
    for _ in range(8):
        outputs = outputs[-3:] + random_node(nodes, rng, outputs)
    total = nodes.add("VectorMath", outputs[-1], outputs[0], operation="ADD").outputs[0]
    quad(
        nodes.link(
            nodes.add("VectorMath", total, operation="ABSOLUTE").outputs[0],
            nodes.tree.nodes["Material Output"].inputs[0],
        )
    )
    camera(size=(SIDE, SIDE))
    formula = building.shot().snapshot.materials[0].formula
    ours = formula.evaluate(formula.shaded("emission"), lambda step: pixels[..., step.detail[1]] / 255)
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.cycles.filter_width, scene.render.filepath = 0.01, str(tmp_path / "cycles.exr")
    scene.render.image_settings.file_format = "OPEN_EXR"
    bpy.ops.render.render(write_still=True)
    theirs = building.read_exr(tmp_path / "cycles.exr")[..., :3]
    assert np.stack([np.broadcast_to(each, (SIDE, SIDE)) for each in ours], axis=2) == approx(theirs, abs=0.006)


def test_each_channel_knows_its_slots_and_a_mixs_share_is_a_mask(scene, tmp_path):
    nodes = Nodes(file_image(tmp_path / "a.png", noise(4, 4), is_data=True))
    red, green, blue = nodes.add("SeparateColor", nodes.texture.outputs[0]).outputs
    nodes.link(nodes.add("Mix", red, (1, 0, 0, 1), (0, 0, 1, 1), data_type="RGBA").outputs[2], "Base Color")
    nodes.link(nodes.add("Math", 1.0, green, operation="SUBTRACT").outputs[0], "Roughness")
    bump = nodes.add("Bump")
    nodes.link(blue, bump.inputs["Height"]).link(bump.outputs[0], "Normal").link(nodes.texture.outputs[1], "Metallic")
    quad(nodes)
    formula = building.shot().snapshot.materials[0].formula
    assert [formula.slots[0, channel] for channel in range(4)] == [
        ("other",),
        ("roughness",),
        ("displacement",),
        ("metallic",),
    ]
    assert formula.evaluate(formula.shaded("roughness"), lambda step: 0.25) == [0.75]


def test_nodes_that_read_the_same_texels_are_one_use(assets):
    from mipscope.operators.scene.files import open_scene

    open_scene(assets / "scenes/helmet/FlightHelmet.gltf")
    material = building.shot().snapshot.materials[0]
    assert sorted(use.slots for use in material.uses) == [
        ("base-color",),
        ("normal",),
        ("occlusion", "roughness", "metallic"),
    ]
    assert len(material.formula.details_behind(material.formula.shaded("base-color"), IMAGE)) == 3
