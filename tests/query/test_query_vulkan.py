"""Captures of stock Honeykrisp. The answers follow from the tests in tests/vulkan/."""
import pytest

from queries import fields, on_vulkan

TEXTURES, SAMPLERS = 50, 35


def test_bindless_descriptors_as_they_were_used(tmp_path):
    """Column x reads texture x % 50, whose red is 5x. Row y has a sampler whose LOD is y / 8."""
    capture = on_vulkan(tmp_path, "texture_and_sampler_differ_in_each_lane")
    draw = capture.find("triangle_strip")[-1]
    used = [each for each in capture.ask("used", event=draw)["descriptors"] if each["bindless"]]
    textures = [each for each in used if each["kind"] == "texture"]
    assert len(textures) == TEXTURES and len({each["address"] for each in textures}) == TEXTURES
    assert capture.texel(0, 0, event=draw, image=textures[3]["image"], level=2) == pytest.approx(
        [15 / 255, 96 / 255, 0, 1])
    assert {int(fields(each["line"])["min_lod_64ths"]) for each in used
            if each["kind"] == "sampler"} == set(range(0, 8 * SAMPLERS, 8))

    thread = {"event": draw, "thread": "fragment:3,12"}
    lane = capture.ask("shader", **thread)["lane"]
    steps = capture.ask("trace", **thread)["steps"]
    step = next(step for step in steps
                if step["text"].startswith("texture_sample") and step["active"] >> lane & 1)
    texels = [texel for texel in capture.ask("step", step=step["step"], **thread)["texels"]
              if texel["lane"] == lane]
    assert [(texel["level"], texel["x"], texel["image"]) for texel in texels] == [
        (1, 8, textures[3]["image"]), (2, 4, textures[3]["image"])]

    fragment, = capture.ask("pixel", event=draw, x=3, y=12)["fragments"]
    assert fragment["after"]["colours"] == [pytest.approx([15 / 255, 72 / 255, 0, 1], abs=0.004)]
    assert fragment["after"]["colours"] == [capture.texel(3, 12, event=draw)]


def test_an_indirect_draw_leads_to_the_kernel_that_wrote_it(tmp_path):
    capture = on_vulkan(tmp_path, "draw_indexed_indirect_obeys_a_count_and_a_negative_bias")
    draw = capture.find("5 instances")[0]
    assert capture.ask("event", event=draw)["label"].startswith("triangle_strip, 4 indices")
    indices = capture.ask("used", event=draw)["indices"]
    assert capture.ask("memory", event=draw, address=indices["address"], type=indices["type"],
                       rows=1)["rows"][0]["values"] == [9, 10, 11, 12]
    first = capture.ask("primitives", event=draw)["primitives"][0]
    assert first["vertices"] == [4, 5, 6] and first["index_addresses"][0] == indices["address"]

    words = [line for line in capture.lines(draw, "draw") if "count" in fields(line)][-1]
    writer = capture.ask("writer", event=draw, address=words["address"])
    assert words["gpu_written"] and writer["event"] in capture.find("launch")
    step = capture.ask("step", event=writer["event"], thread=writer["thread"], to="next",
                       address=words["address"])
    assert (step["pc"], step["access"]["kind"]) == (writer["pc"], "write")


def test_a_store_of_zero_in_an_earlier_submit_is_found(tmp_path):
    """The third record has no instances, and its buffer held zeros before the copy."""
    capture = on_vulkan(tmp_path, "draw_indirect_reads_what_the_gpu_wrote")
    draw = capture.find("triangle_strip")[2]
    words = [line for line in capture.lines(draw, "draw") if "count" in fields(line)][-1]
    assert fields(words)["instances"] == "0"
    writer = capture.ask("writer", event=draw, address=int(words["address"], 0) + 4)
    assert writer["by"] == "gpu" and writer["event"] in capture.find("launch")


def test_samples(tmp_path):
    capture = on_vulkan(tmp_path, "clear_of_multisampled_images_is_loaded_and_resolved")
    draw = next(draw for draw in capture.find("draw vertices")
                if capture.ask("event", event=draw)["samples"] == 4)
    x, y = (int(value) + 1 for value in capture.ask("vertices", event=draw)["vertices"][0][
        "window"][:2])
    for sample in range(4):
        last = capture.ask("pixel", event=draw, x=x, y=y, sample=sample)["fragments"][-1]
        assert last["after"]["colours"] == [capture.texel(x, y, event=draw, sample=sample)]
        assert last["after"]["depth"] == capture.texel(x, y, event=draw, sample=sample,
                                                       image="depth")[0]
    assert "no sample 4" in capture.complaint("picture", event=draw, sample=4)
