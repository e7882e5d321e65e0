"""Which SPIR-V modules `agxkit compile` takes. libagxkit reads them with the same code."""
import pytest

from harness import TOP, agxkit, run

MODULE = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %in %out
OpExecutionMode %main OriginUpperLeft
OpSource GLSL 450
OpDecorate %in Location 0
OpDecorate %out Location 0
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 4
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%Block = OpTypeStruct %float
%to_block = OpTypePointer Uniform %Block
%to_uniform = OpTypePointer Uniform %float
%to_in = OpTypePointer Input %float
%to_out = OpTypePointer Output %float
%zero = OpConstant %int 0
%one = OpConstant %float 1
%block = OpVariable %to_block Uniform
%in = OpVariable %to_in Input
%out = OpVariable %to_out Output
%main = OpFunction %void None %fn
%top = OpLabel
%x = OpLoad %float %in
%small = OpFOrdLessThan %bool %x %one
OpSelectionMerge %end None
OpBranchConditional %small %then %end
%then = OpLabel
%member = OpAccessChain %to_uniform %block %zero
%y = OpLoad %float %member
%sum = OpFAdd %float %x %y
OpBranch %end
%end = OpLabel
%result = OpPhi %float %x %top %sum %then
OpStore %out %result
OpReturn
OpFunctionEnd
"""


def assemble(tmp_path, text):
    (tmp_path / "a.spvasm").write_text(text)
    run("spirv-as", "--target-env", "spv1.3", tmp_path / "a.spvasm", "-o", tmp_path / "a.spv")
    return tmp_path / "a.spv"


def changed(tmp_path, old, new):
    assert MODULE.count(old) == 1
    return assemble(tmp_path, MODULE.replace(old, new))


@pytest.mark.parametrize("language", [11, 12, 1000])
def test_any_source_language(tmp_path, language):
    """Slang is 11."""
    plain = agxkit("compile", assemble(tmp_path, MODULE)).stdout
    assert agxkit("compile", changed(tmp_path, "GLSL 450", f"!{language} 1")).stdout == plain


def test_a_boolean_uniform(tmp_path):
    (tmp_path / "a.vert").write_text("""#version 450
        layout(location = 0) uniform bool on;
        void main() { gl_Position = vec4(on); }""")
    run("glslangValidator", "-G", tmp_path / "a.vert", "-o", tmp_path / "a.spv")
    assert agxkit("compile", tmp_path / "a.spv").stdout == \
        agxkit("compile", tmp_path / "a.vert").stdout


@pytest.mark.parametrize("old, new, message", [
    ("OpCapability Shader", "OpCapability Shader\nOpCapability !30000", "Capability 30000"),
    ("OpCapability Shader", 'OpCapability Shader\nOpExtension "SPV_new"\n!0x17530',
     "opcode 30000"),
    ("OpCapability Shader", "OpCapability Shader\nOpCapability Kernel", "shaders and kernels"),
])
def test_what_is_only_too_new_is_unsupported(tmp_path, old, new, message):
    assert message in agxkit("compile", changed(tmp_path, old, new), status=77).stderr


@pytest.mark.parametrize("mode, message", [
    ("RoundingModeRTZ 32", "rounding towards zero"), ("DenormPreserve 32", "32-bit denormals"),
    ("DenormFlushToZero 16", "16-bit denormals"), ("DenormFlushToZero 32", None),
])
def test_a_float_mode_is_kept_or_refused(tmp_path, mode, message):
    module = assemble(tmp_path, f"OpCapability {mode.split()[0]}\n" +
                      MODULE.replace("OpSource", f"OpExecutionMode %main {mode}\nOpSource"))
    assert (message or "") in agxkit("compile", module, status=77 if message else 0).stderr


@pytest.mark.parametrize("old, new, message", [
    ("OpStore %out %result", "OpStore %out %sum", "OpStore: the definition of"),
    ("%x %top %sum %then", "%sum %top %x %then", "OpPhi: the definition of"),
    ("%x %top %sum %then", "%x %top", "values for 1 of 2 predecessors"),
    ("%x %top %sum %then", "%x %top %sum %end", "does not branch here"),
    ("OpFAdd %float %x %y", "OpFAdd %float %x %zero", "OpFAdd: %"),
    ("OpFAdd %float %x %y", "OpIAdd %float %x %y", "not a scalar or vector of integers"),
    ("OpFAdd %float %x %y", "OpFAdd %float %x %sum", "used before it is defined"),
    ("OpFAdd %float %x %y", "OpFAdd %float %x %nowhere", "is not defined"),
    ("OpFAdd %float %x %y", "OpFAdd %float %x %float", "is not a value"),
    ("OpBranch %end\n", "", "the block before it has no end"),
    ("OpBranch %end", "OpBranch %top", "first block"),
    ("OpBranch %end", "OpBranch %then", "not a loop's header"),
    ("OpBranchConditional %small", "OpBranchConditional %x", "booleans"),
    ("OpStore %out", "OpStore %in", "cannot be written"),
    ("OpBranch %end", "OpStore %member %x\nOpBranch %end", "cannot be used so"),
    ("OpDecorate %out Location 0\n", "", "has no Location"),
    ("%in Location 0", "%in BuiltIn VertexIndex", "VertexIndex is not an input of this stage"),
    ("Offset 4", "Offset 2", "misaligned"),
    ("OpMemberDecorate %Block 0 Offset 4\n", "", "lacks an offset"),
    ("OpExecutionMode %main OriginUpperLeft\n", "", "no mode gives its origin"),
    ("OpFunctionEnd\n", "", "ends inside a function"),
])
def test_invalid_modules(tmp_path, old, new, message):
    said = agxkit("compile", changed(tmp_path, old, new), status=2).stderr
    assert "a.spv: invalid SPIR-V at word " in said and message in said


def test_a_constant_overrides_the_workgroup_size(tmp_path):
    (tmp_path / "a.comp").write_text("#version 450\nlayout(local_size_x = 7) in; void main() {}")
    run("glslangValidator", "-V", tmp_path / "a.comp", "-o", tmp_path / "a.spv")
    text = run("spirv-dis", tmp_path / "a.spv").stdout.replace("%uint 7", "%uint 2000")
    assert "LocalSize 7 1 1" in text
    assert "more than 1024 threads" in agxkit("compile", assemble(tmp_path, text), status=77).stderr


def test_only_a_fragment_shader_discards(tmp_path):
    text = MODULE.replace("Fragment", "Vertex").replace("OpReturn", "OpKill")
    module = assemble(tmp_path, text.replace("OpExecutionMode %main OriginUpperLeft\n", ""))
    assert "only a fragment shader can discard" in agxkit("compile", module, status=2).stderr


def test_a_module_cut_anywhere_is_refused(tmp_path):
    module = assemble(tmp_path, MODULE)
    whole = module.read_bytes()
    for size in [*range(0, len(whole), 28), len(whole) - 4, len(whole) - 1]:
        module.write_bytes(whole[:size])
        agxkit("compile", module, status=2)


def test_counting_a_folder(tmp_path):
    assemble(tmp_path, MODULE).rename(tmp_path / "good.frag.spv")
    changed(tmp_path, "OpTypeInt 32 1", "OpTypeInt 32 1\n%double = OpTypeFloat 64").rename(
        tmp_path / "wide.frag.spv")
    assert run(TOP / "tools/compile_count.py", tmp_path).stdout == \
        f"{tmp_path}: 1 of 2 compile\n     1  the compiler does not support fp64: wide.frag.spv\n"
