"""Runs the cases of pipelines.py through OpenGL, on the test root's Python and llvmpipe.

piglit's shader_runner cannot draw with indices, or capture what patches produce.
Reads a JSON list on standard input, and writes one.
"""
import ctypes
import json
import sys
from ctypes import byref, c_char_p, c_float, c_int, c_uint, c_void_p

EGL = dict(OPENGL_API=0x30a2, PLATFORM_SURFACELESS=0x31dd)
GL = dict(
    POINTS=0, LINES=1, LINE_LOOP=2, LINE_STRIP=3, TRIANGLES=4, TRIANGLE_STRIP=5, TRIANGLE_FAN=6,
    QUADS=7, QUAD_STRIP=8, POLYGON=9, LINES_ADJACENCY=10, LINE_STRIP_ADJACENCY=11,
    TRIANGLES_ADJACENCY=12, TRIANGLE_STRIP_ADJACENCY=13, PATCHES=14, FRONT_AND_BACK=0x408,
    UNSIGNED_BYTE=0x1401, UNSIGNED_INT=0x1405, FLOAT=0x1406, RGB=0x1907, LINE=0x1b01, FILL=0x1b02,
    RENDERER=0x1f01, COLOR_BUFFER_BIT=0x4000, RGBA8=0x8058, QUERY_RESULT=0x8866,
    STATIC_DRAW=0x88e4, LINK_STATUS=0x8b82, PRIMITIVES_WRITTEN=0x8c88, INTERLEAVED_ATTRIBS=0x8c8c,
    XFB_BUFFER=0x8c8e, COLOR_ATTACHMENT0=0x8ce0, FRAMEBUFFER=0x8d40, RENDERBUFFER=0x8d41,
    FIRST_VERTEX=0x8e4d, LAST_VERTEX=0x8e4e, PATCH_VERTICES=0x8e72, DEFAULT_INNER_LEVEL=0x8e73,
    DEFAULT_OUTER_LEVEL=0x8e74, PRIMITIVE_RESTART=0x8f9d,
)
STAGES = {"vertex": 0x8b31, "tessellation control": 0x8e88, "tessellation evaluation": 0x8e87,
          "geometry": 0x8dd9, "fragment": 0x8b30}

egl = ctypes.CDLL("libEGL.so.1")
egl.eglGetProcAddress.restype = egl.eglGetPlatformDisplay.restype = c_void_p
egl.eglCreateContext.restype = c_void_p


def gl(name, *args, result=c_uint):
    """Strings stand for constants."""
    function = ctypes.CFUNCTYPE(result)(egl.eglGetProcAddress(b"gl" + name.encode()))
    return function(*(GL[arg] if isinstance(arg, str) else arg for arg in args))


def array(kind, values):
    return (kind * len(values))(*values)


def open_context():
    display = c_void_p(egl.eglGetPlatformDisplay(EGL["PLATFORM_SURFACELESS"], None, None))
    assert egl.eglInitialize(display, None, None) and egl.eglBindAPI(EGL["OPENGL_API"])
    assert egl.eglMakeCurrent(display, None, None,
                              c_void_p(egl.eglCreateContext(display, None, None, None)))
    assert gl("GetString", "RENDERER", result=c_char_p).startswith(b"llvmpipe")


def use_program(shaders):
    program, linked = gl("CreateProgram"), c_int()
    for stage, text in shaders.items():
        shader = gl("CreateShader", STAGES[stage])
        gl("ShaderSource", shader, 1, array(c_char_p, [text.encode()]), None)
        gl("CompileShader", shader)
        gl("AttachShader", program, shader)
    gl("TransformFeedbackVaryings", program, 1, array(c_char_p, [b"result"]), "INTERLEAVED_ATTRIBS")
    gl("LinkProgram", program)
    gl("GetProgramiv", program, "LINK_STATUS", byref(linked))
    assert linked, shaders
    gl("UseProgram", program)


def draw(case):
    counts = [case["count"], case["instances"]]
    if case["elements"] is None:
        gl("DrawArraysInstanced", case["topology"], case["first"], *counts)
    else:
        gl("DrawElementsInstancedBaseVertex", case["topology"], counts[0], "UNSIGNED_INT",
           array(c_uint, case["elements"][case["first"]:]), counts[1], case["base_vertex"])


def run(case):
    side, capacity_B = case["side_px"], case["capacity_B"]
    use_program(case["shaders"])
    gl("BindRenderbuffer", "RENDERBUFFER", 1)
    gl("RenderbufferStorage", "RENDERBUFFER", "RGBA8", side, side)
    gl("BindFramebuffer", "FRAMEBUFFER", 1)
    gl("FramebufferRenderbuffer", "FRAMEBUFFER", "COLOR_ATTACHMENT0", "RENDERBUFFER", 1)
    gl("Viewport", 0, 0, side, side)
    gl("BindBufferBase", "XFB_BUFFER", 0, 1)
    gl("BufferData", "XFB_BUFFER", ctypes.c_size_t(capacity_B), None, "STATIC_DRAW")

    positions = array(c_float, sum(case["positions"], []))
    gl("VertexAttribPointer", 0, 2, "FLOAT", 0, 0, positions)
    gl("EnableVertexAttribArray", 0)
    gl("ProvokingVertex", "FIRST_VERTEX" if case["first_provokes"] else "LAST_VERTEX")
    gl("Disable" if case["restart"] is None else "Enable", "PRIMITIVE_RESTART")
    gl("PrimitiveRestartIndex", case["restart"] or 0)
    gl("PolygonMode", "FRONT_AND_BACK", "LINE" if case["wireframe"] else "FILL")
    gl("PatchParameteri", "PATCH_VERTICES", case["patch_vertices"])
    gl("PatchParameterfv", "DEFAULT_OUTER_LEVEL", array(c_float, case["levels"][:4]))
    gl("PatchParameterfv", "DEFAULT_INNER_LEVEL", array(c_float, case["levels"][4:]))

    written, captured = c_uint(), (c_float * (capacity_B // 4))()
    gl("BeginQuery", "PRIMITIVES_WRITTEN", 1)
    gl("BeginTransformFeedback", ["POINTS", "LINES", "TRIANGLES"][case["corners"] - 1])
    draw(case)
    gl("EndTransformFeedback")
    gl("EndQuery", "PRIMITIVES_WRITTEN")
    gl("GetQueryObjectuiv", 1, "QUERY_RESULT", byref(written))
    gl("GetBufferSubData", "XFB_BUFFER", None, ctypes.c_size_t(capacity_B), captured)

    pixels = ctypes.create_string_buffer(side * side * 3)
    gl("Clear", "COLOR_BUFFER_BIT")
    draw(case)
    gl("ReadPixels", 0, 0, side, side, "RGB", "UNSIGNED_BYTE", pixels)
    assert gl("GetError") == 0, case
    return {"captured": captured[:written.value * case["corners"] * 4], "pixels": pixels.raw.hex()}


if __name__ == "__main__":
    open_context()
    json.dump([run(case) for case in json.load(sys.stdin)], sys.stdout)
