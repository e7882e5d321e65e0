<?xml version="1.0"?>
<!-- SPDX-License-Identifier: MIT -->
<!-- Register words in drm_asahi_cmd_render, and the arrays that it points to. -->
<g13>
  <enum name="zls_format">
    <value name="float32" is="0"/>
    <value name="unorm16" is="2"/>
  </enum>

  <enum name="zls_tiling">
    <value name="gpu" is="0"/>
    <value name="twiddled" is="1"/>
  </enum>

  <layout name="scissor" bytes="16" doc="In pixels. The ends are exclusive.">
    <field name="end_x" bits="0-15"/>
    <field name="min_x" bits="16-31"/>
    <field name="end_y" bits="32-47"/>
    <field name="min_y" bits="48-63"/>
    <field name="min_z" bits="64-95" type="float"/>
    <field name="max_z" bits="96-127" type="float"/>
  </layout>

  <layout name="depth_bias" bytes="12">
    <field name="units" bits="0-31" type="float"/>
    <field name="slope" bits="32-63" type="float"/>
    <field name="clamp" bits="64-95" type="float"/>
  </layout>

  <layout name="zls_control" bytes="8" doc="zls_ctrl: how each tile's depth and stencil are loaded and stored.">
    <field name="unknown_0" bits="0"/>
    <field name="depth_load_tiling" bits="1" type="zls_tiling"/>
    <field name="depth_load_compressed" bits="2"/>
    <field name="stencil_load_tiling" bits="3" type="zls_tiling"/>
    <field name="stencil_load_compressed" bits="4"/>
    <field name="depth_store_tiling" bits="5" type="zls_tiling"/>
    <field name="depth_store_compressed" bits="6"/>
    <field name="stencil_store_tiling" bits="7" type="zls_tiling"/>
    <field name="stencil_store_compressed" bits="8"/>
    <field name="stencil_load" bits="14"/>
    <field name="depth_load" bits="15"/>
    <field name="stencil_store" bits="18"/>
    <field name="depth_store" bits="19"/>
    <field name="depth_format" bits="25-26" type="zls_format"/>
    <field name="depth_resolve" bits="56"/>
    <field name="stencil_resolve" bits="58"/>
  </layout>

  <layout name="zls_pixels" bytes="4" doc="isp_zls_pixels">
    <field name="width" bits="0-14" minus="1"/>
    <field name="height" bits="15-29" minus="1"/>
  </layout>

  <layout name="zls_stride" bytes="4" doc="drm_asahi_zls_buffer.stride, between layers.">
    <field name="enable" bits="0"/>
    <field name="pages" bits="14-31" minus="1"/>
  </layout>

  <layout name="zls_metadata_stride" bytes="4" doc="drm_asahi_zls_buffer.comp_stride, in lines of 128 bytes.">
    <field name="lines" bits="14-31" minus="1"/>
  </layout>

  <layout name="background_values" bytes="4" doc="isp_bgobjvals">
    <field name="stencil" bits="0-7" type="hex"/>
    <field name="unknown_8" bits="8-9" type="hex" doc="Mesa sets both bits."/>
    <field name="ignored" bits="10-31" type="hex" doc="Mesa's GL driver does not mask the stencil value."/>
  </layout>

  <layout name="render_control" bytes="4" doc="ppp_ctrl">
    <field name="opengl" bits="0"/>
    <field name="w_clamp" bits="1"/>
    <field name="default_point_size" bits="8"/>
    <field name="fixed_point_format" bits="9"/>
  </layout>

  <layout name="sample_position" bytes="1" doc="A byte of ppp_multisamplectl.">
    <field name="x_16ths" bits="0-3"/>
    <field name="y_16ths" bits="4-7"/>
  </layout>

  <layout name="program_pointer" bytes="4" doc="drm_asahi_bg_eot.usc">
    <field name="tag" bits="0-5" type="hex"/>
    <field name="offset" bits="6-31" type="hex" shift="6"/>
  </layout>
</g13>
