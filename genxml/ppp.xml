<?xml version="1.0"?>
<!-- SPDX-License-Identifier: MIT -->
<!-- Fixed-function state between the vertex and fragment shaders. -->
<g13>
  <enum name="zs_func">
    <value name="never" is="0"/>
    <value name="less" is="1"/>
    <value name="equal" is="2"/>
    <value name="lequal" is="3"/>
    <value name="greater" is="4"/>
    <value name="notequal" is="5"/>
    <value name="gequal" is="6"/>
    <value name="always" is="7"/>
  </enum>

  <enum name="stencil_op">
    <value name="keep" is="0"/>
    <value name="zero" is="1"/>
    <value name="replace" is="2"/>
    <value name="increment_saturate" is="3"/>
    <value name="decrement_saturate" is="4"/>
    <value name="invert" is="5"/>
    <value name="increment_wrap" is="6"/>
    <value name="decrement_wrap" is="7"/>
  </enum>

  <enum name="visibility">
    <value name="none" is="0"/>
    <value name="counting" is="2"/>
    <value name="boolean" is="3"/>
  </enum>

  <enum name="polygon_mode">
    <value name="fill" is="0"/>
    <value name="line" is="1"/>
    <value name="point" is="2"/>
  </enum>

  <enum name="object_type" doc="Points differ in which way their coordinate runs.">
    <value name="triangle" is="0"/>
    <value name="line" is="1"/>
    <value name="point_uv10" is="2"/>
    <value name="point_uv01" is="4"/>
  </enum>

  <enum name="conservative_depth">
    <value name="any" is="0"/>
    <value name="greater" is="1"/>
    <value name="less" is="2"/>
    <value name="unchanged" is="3"/>
  </enum>

  <enum name="pass_type">
    <value name="opaque" is="0"/>
    <value name="translucent" is="1"/>
    <value name="punch_through" is="2"/>
    <value name="translucent_punch_through" is="3"/>
  </enum>

  <layout name="ppp_header" bytes="4" doc="Says which records follow, in bit order. Records are one word unless noted.">
    <field name="control" bits="0" doc="ppp_control"/>
    <field name="control_2" bits="1" doc="ppp_control"/>
    <field name="front_face" bits="2"/>
    <field name="front_object" bits="3"/>
    <field name="front_stencil" bits="4"/>
    <field name="back_face" bits="5"/>
    <field name="back_object" bits="6"/>
    <field name="back_stencil" bits="7"/>
    <field name="indices" bits="8"/>
    <field name="region_clip" bits="10" doc="One ppp_region_clip for each viewport."/>
    <field name="viewport" bits="11" doc="A zero word, then one ppp_viewport for each viewport."/>
    <field name="viewport_count" bits="12-15" minus="1"/>
    <field name="w_clamp" bits="16"/>
    <field name="output_select" bits="17"/>
    <field name="varyings_32" bits="18"/>
    <field name="varyings_16" bits="19"/>
    <field name="cull" bits="21"/>
    <field name="cull_2" bits="22"/>
    <field name="fragment_shader" bits="23" doc="Four words."/>
    <field name="occlusion" bits="24"/>
    <field name="occlusion_2" bits="25"/>
    <field name="output_unknown" bits="26"/>
    <field name="output_size" bits="27"/>
    <field name="varyings_unknown" bits="28" doc="Two words, always zero."/>
  </layout>

  <layout name="ppp_control" bytes="4">
    <field name="unknown_9" bits="9" fixed="1"/>
    <field name="visibility" bits="14-15" type="visibility"/>
    <field name="scissor" bits="16"/>
    <field name="depth_bias" bits="17"/>
    <field name="stencil_test" bits="18"/>
    <field name="two_sided_stencil" bits="19"/>
    <field name="no_tag_write" bits="21" doc="Test depth and stencil, but run no shader."/>
    <field name="sample_mask_after_tests" bits="25"/>
    <field name="no_triangle_merging" bits="26"/>
    <field name="pass_type" bits="29-31" type="pass_type"/>
  </layout>

  <layout name="ppp_face" bytes="4">
    <field name="stencil_reference" bits="0-7" type="hex"/>
    <field name="line_width_16ths" bits="8-15" minus="1"/>
    <field name="polygon_mode" bits="18-19" type="polygon_mode"/>
    <field name="no_depth_write" bits="21"/>
    <field name="unknown_22" bits="22-23" type="hex"/>
    <field name="depth_func" bits="24-26" type="zs_func"/>
  </layout>

  <layout name="ppp_object" bytes="4" doc="Both this depth function and ppp_face's must pass. Depth is written unless both forbid it.">
    <field name="no_depth_write" bits="21"/>
    <field name="conservative_depth" bits="22-23" type="conservative_depth"/>
    <field name="depth_func" bits="24-26" type="zs_func"/>
    <field name="object_type" bits="28-31" type="object_type"/>
  </layout>

  <layout name="ppp_stencil" bytes="4">
    <field name="write_mask" bits="0-7" type="hex"/>
    <field name="read_mask" bits="8-15" type="hex"/>
    <field name="depth_pass" bits="16-18" type="stencil_op"/>
    <field name="depth_fail" bits="19-21" type="stencil_op"/>
    <field name="stencil_fail" bits="22-24" type="stencil_op"/>
    <field name="func" bits="25-27" type="zs_func"/>
  </layout>

  <layout name="ppp_indices" bytes="4" doc="Into the arrays at isp_scissor_base and isp_dbias_base.">
    <field name="scissor" bits="0-15"/>
    <field name="depth_bias" bits="16-31"/>
  </layout>

  <layout name="ppp_region_clip" bytes="8" doc="A coarse scissor in 32x32 tiles. The ends are exclusive.">
    <field name="end_x" bits="0-8" minus="1" if="enable"/>
    <field name="min_x" bits="16-24" if="enable"/>
    <field name="enable" bits="31"/>
    <field name="end_y" bits="32-40" minus="1" if="enable"/>
    <field name="min_y" bits="48-56" if="enable"/>
  </layout>

  <layout name="ppp_viewport" bytes="24">
    <field name="translate_x" bits="0-31" type="float"/>
    <field name="scale_x" bits="32-63" type="float"/>
    <field name="translate_y" bits="64-95" type="float"/>
    <field name="scale_y" bits="96-127" type="float"/>
    <field name="translate_z" bits="128-159" type="float"/>
    <field name="scale_z" bits="160-191" type="float"/>
  </layout>

  <layout name="ppp_w_clamp" bytes="4">
    <field name="min_w" bits="0-31" type="float"/>
  </layout>

  <layout name="ppp_output_select" bytes="4" doc="What a vertex holds besides its position.">
    <field name="clip_distances" bits="0-15" type="hex"/>
    <field name="varyings" bits="16"/>
    <field name="point_size" bits="18"/>
    <field name="viewport" bits="19"/>
    <field name="layer" bits="20"/>
    <field name="frag_z" bits="21"/>
    <field name="barycentrics" bits="22"/>
  </layout>

  <layout name="ppp_varyings" bytes="4" doc="Words of each kind, which a vertex holds in this order.">
    <field name="smooth" bits="0-7"/>
    <field name="flat" bits="8-15"/>
    <field name="linear" bits="16-23"/>
  </layout>

  <layout name="ppp_cull" bytes="4">
    <field name="front" bits="0"/>
    <field name="back" bits="1"/>
    <field name="provoking_vertex" bits="7-8" minus="-1"/>
    <field name="depth_clip" bits="10"/>
    <field name="depth_clamp" bits="11"/>
    <field name="centre_sampling" bits="15" doc="A pixel is covered as its centre is (inferred: Honeykrisp sets it for Bresenham lines)."/>
    <field name="front_ccw" bits="16"/>
    <field name="discard" bits="17"/>
  </layout>

  <layout name="ppp_cull_2" bytes="4">
    <field name="clamp_w" bits="5"/>
    <field name="draw_clipped_edges" bits="9"/>
    <field name="primitive_id" bits="12"/>
    <field name="discard" bits="17"/>
  </layout>

  <layout name="ppp_fragment_shader" bytes="16">
    <field name="unknown_0" bits="0"/>
    <field name="uniform_halves" bits="1-3" groups="64"/>
    <field name="texture_count" bits="4-8" groups="8"/>
    <field name="samplers" bits="9-11" type="sampler_count"/>
    <field name="preshader_halves" bits="12-15" groups="16"/>
    <field name="cf_binding_count" bits="16-22"/>
    <field name="unknown_32" bits="32-33" type="hex"/>
    <field name="pipeline" bits="38-63" type="hex" shift="6" doc="The USC words, from usc_exec_base."/>
    <field name="cf_bindings" bits="66-95" type="hex" shift="2" doc="A cf_header, from usc_exec_base."/>
    <field name="unknown_96" bits="96-99" type="hex"/>
  </layout>

  <layout name="ppp_occlusion" bytes="4">
    <field name="index" bits="17-31" doc="Of a 64-bit counter at isp_oclqry_base."/>
  </layout>

  <layout name="ppp_occlusion_2" bytes="4">
    <field name="unknown_0" bits="0-16" type="hex"/>
  </layout>

  <layout name="ppp_output_size" bytes="4">
    <field name="words" bits="0-31"/>
  </layout>
</g13>
